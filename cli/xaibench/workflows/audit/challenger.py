"""An audit's advice under another model."""

import pandas as pd

from xaibench.registry.survival import meets
from xaibench.workflows.audit.findings import share
from xaibench.workflows.audit.plan import Audit
from xaibench.workflows.project import further_model


def holding(audit: Audit, advised: list[pd.DataFrame], challenger: str) -> pd.Series:
    """Whether each advised row gets the target."""
    project = audit.project
    model = further_model(challenger, project.request, project.dataset, project.explained)
    if not advised:
        return pd.Series(dtype=bool)
    rows = pd.concat(advised).sort_index()
    return pd.Series(
        meets(model, rows, audit.target, audit.answers.prediction[rows.index].to_numpy()), rows.index
    )


def by_group(audit: Audit, holds: pd.Series) -> pd.DataFrame:
    members = {"all": holds}
    for column, groups in audit.by.loc[holds.index].items():
        members |= {f"{column}: {group}": own for group, own in holds.groupby(groups, observed=True)}
    return pd.DataFrame(
        {"group": group, "answers": str(len(own)), "hold": str(own.sum()), "share": share(own.mean())}
        for group, own in members.items()
    )
