"""How Sabot signs in to a bucket."""

from dataclasses import dataclass


@dataclass(frozen=True, repr=False)
class Login:
    access_key: str = ""
    secret_key: str = ""
    session_token: str = ""
    # Where to ask for a role's credentials, in place of the three above. It has no default.
    role_url: str = ""
    # If empty, the region that the bucket's address names.
    region: str = ""
