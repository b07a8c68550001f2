"""What each role may do. An API key holds some of its owner's scopes."""

from typing import Literal

Role = Literal["member", "reviewer", "admin"]
KeyScope = Literal["read", "write", "review", "submit", "metrics", "admin"]
Scope = Literal[KeyScope, "account"]  # passwords and keys are managed by a person, never by a key

_MEMBER: frozenset[Scope] = frozenset(["account", "read", "write"])
SCOPES: dict[Role, frozenset[Scope]] = {
    "member": _MEMBER,
    "reviewer": _MEMBER.union(["review"]),
    "admin": _MEMBER.union(["review", "submit", "metrics", "admin"]),
}
