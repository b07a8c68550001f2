"""Passwords and random secrets, as they are stored."""

import asyncio
import hashlib
import unicodedata
from concurrent.futures import ThreadPoolExecutor

from pwdlib import PasswordHash

from doorstep.model import UsageError

SHORTEST_PASSWORD = 10
LONGEST_PASSWORD = 200

_ARGON2 = PasswordHash.recommended()
# Each hash takes 64 MB, so a crowd at the door waits its turn.
_THREADS = ThreadPoolExecutor(max_workers=2, thread_name_prefix="argon2")


def digest(secret: str) -> str:
    """The SHA-256 of a secret that we made. Those are too random to guess, so a quick hash will do."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


async def hash_password(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise UsageError(f"A password takes {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters.")
    return await _hash(password)


async def is_password(password: str, stored: str | None) -> bool:
    if stored is None:
        await _hash(password)  # as slow as a real check, so that timing tells nobody who has an account
        return False
    return await asyncio.get_running_loop().run_in_executor(
        _THREADS, _ARGON2.verify, _bytes(password), stored
    )


async def _hash(password: str) -> str:
    return await asyncio.get_running_loop().run_in_executor(_THREADS, _ARGON2.hash, _bytes(password))


def _bytes(password: str) -> bytes:
    """Encode a password in one Unicode form, as keyboards differ in how they compose an accent."""
    return unicodedata.normalize("NFKC", password).encode(errors="replace")
