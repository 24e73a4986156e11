actions:
  wait: {effects: {months: 0.5}, up_to: 24}
  repay: {effects: {debt: -1}, up_to: 10}
labels: {wait: {name: wait for, unit: fortnights}}
cost: {per_change: 0.05}
