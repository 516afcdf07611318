"""What a machine's states stand for, found by running schoolbook arithmetic beside it."""

from typing import NamedTuple

import numpy as np

from recdiff_core.horner.machine import SYMBOLS, Machine, sweep

DECISIONS = ("top", "keep", "−p", "−2p")  # the downward states, in the order of `by_decision`


class Carries(NamedTuple):
    """What pencil and paper would bring into a position."""

    carry: int = 0  # of s = 2t + bit·b
    first: int = 0  # the borrow of s − p
    second: int = 0  # the borrow of (s − p) − p, which only an input bit of 1 can need

    def after(self, x: int, bit: int) -> "Carries":
        t, b, p = x & 1, x >> 1 & 1, x >> 2
        carry, s = divmod(self.carry + 2 * t + bit * b, 2)
        once = s - p - self.first
        return Carries(carry, int(once < 0), int(bit and once % 2 - p - self.second < 0))


def up_meanings(machine: Machine, bit: int) -> list[list[Carries]]:
    """For each upward state, all the carries with which it is ever reached, at any width."""
    seen, waiting = set(), [(0, Carries())]
    while waiting:
        u, carries = pair = waiting.pop()
        if pair not in seen:
            seen.add(pair)
            waiting += [(int(machine.up[u, x]), carries.after(x, bit)) for x in range(SYMBOLS)]
    return [sorted(c for state, c in seen if state == u) for u in range(len(machine.up))]


def symbols(t: np.ndarray, b: np.ndarray, p: np.ndarray, width: int) -> np.ndarray:
    """(width, N), from arrays of small integers."""
    i = np.arange(width)[:, None]
    return (t >> i & 1) + 2 * (b >> i & 1) + 4 * (p >> i & 1)


def down_meanings(machine: Machine, bit: int, width: int = 6) -> np.ndarray:
    """(U, D, 3): whether d meets u while p is being removed k times, over all steps of a width."""
    t, b, p = np.indices((2**width,) * 3).reshape(3, -1)
    t, b, p = (n[(t < p) & (b < p)] for n in (t, b, p))
    x = symbols(t, b, p, width)
    u, d, _ = sweep(machine, x)
    met = np.zeros((len(machine.up), machine.down.shape[2], 3), bool)
    met[machine.up[u, x], d, (2 * t + bit * b) // p] = True
    return met


def is_schoolbook(machine: Machine, bit: int) -> bool:
    """Whether upward states are one to one with the carries, and downward ones with the k's."""
    ups, downs = up_meanings(machine, bit), down_meanings(machine, bit)
    distinct = len({carries for found in ups for carries in found}) == len(ups)
    return distinct and max(*map(len, ups), downs.sum(1).max(), downs.sum(2).max()) == 1


def by_decision(machine: Machine, bit: int) -> Machine:
    """A schoolbook machine with its d renamed: 0 is the start, and k + 1 removes kp."""
    met = down_meanings(machine, bit)
    old = np.pad(met.argmax(1)[:, : 2 + bit], ((0, 0), (1, 0)))  # (U, new name): the old name
    u, x = np.indices(machine.up.shape)[..., None]
    entries = u, x, old[machine.up]
    return Machine(machine.up, 1 + met.argmax(2)[u, machine.down[entries]], machine.out[entries])
