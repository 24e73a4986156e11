only: [duration, credit_amount, savings_status]
steps: {credit_amount: 100}
cost: {per_change: 0.05}
