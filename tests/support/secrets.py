"""Fake secrets, made at run time so that no scanner finds one in the repository."""

import random
import string

BASE62 = string.ascii_letters + string.digits


def noise(length, alphabet=BASE62, seed=0):
    """Random-looking characters, the same for the same arguments."""
    return "".join(random.Random(f"{length} {seed}").choices(alphabet, k=length))


def fake_token(seed=0):
    """What the secret guard calls a "GitHub token"."""
    return "gh" + "p_" + noise(36, seed=seed)
