"""The ways in which the partition drill splits a network, around one operator's primary."""

from itertools import permutations, product
from typing import NamedTuple


class Places(NamedTuple):
    primary: object
    replicas: list
    # The hosts that vote on a failover: the other primaries of a Cluster, or the sentinels.
    voters: list
    # A minority of the voters, which stays with the primary: one sentinel.
    loyal: list
    # An API and a worker.
    site: tuple
    # Every Redis server and sentinel, and every host of Sabot's.
    servers: list
    sabot: list


class Split(NamedTuple):
    # Each step is a list of (sender, receiver). The steps are cut one after the other.
    steps: list
    # Whether it lasts until a replica has taken over.
    fails_over: bool = False
    # Whether it also lasts until all who have a primary and enough replicas have played again.
    plays_on: bool = False


def _apart(side, others):
    return list(product(side, (host for host in others if host not in side)))


def primary_with_clients(at, dice):
    """The old primary lives on with an API, a worker and their clients."""
    return Split([_apart([at.primary, *at.site, *at.loyal], at.servers + at.sabot)], fails_over=True)


def primary_alone(at, dice):
    return Split([_apart([at.primary], at.servers + at.sabot)], fails_over=True, plays_on=True)


def two_primaries_in_reach(at, dice):
    """Only Redis is split, so every API and worker reaches both the old primary and the new one."""
    return Split([_apart([at.primary, *at.loyal], at.servers)], fails_over=True)


def lagging_replica_promoted(at, dice):
    """One replica falls behind. Then the primary is cut off with the other replicas, and the laggard takes over."""
    # Without a worker on its side, no external checkpoint tells of the old primary's last play.
    side = [at.primary, *at.replicas[1:], *at.site[: dice.choice([1, 2])], *at.loyal]
    return Split(
        [_apart([at.primary], at.replicas[:1]), _apart(side, at.servers + at.sabot)], fails_over=True
    )


def replica_alone(at, dice):
    return Split([_apart(at.replicas[:1], at.servers + at.sabot)])


def api_or_worker_alone(at, dice):
    return Split([_apart([dice.choice(at.site)], dice.choice([[at.primary], at.servers]))])


def voter_alone(at, dice):
    return Split([_apart(at.voters[:1], at.servers + at.sabot)])


def random_links(at, dice):
    return Split([[link for link in permutations(at.servers + at.sabot, 2) if dice.random() < 0.12]])


KINDS = (
    primary_with_clients,
    api_or_worker_alone,
    lagging_replica_promoted,
    random_links,
    two_primaries_in_reach,
    replica_alone,
    primary_with_clients,
    voter_alone,
    primary_alone,
    random_links,
)
DIRECTIONS = {
    "both ways": lambda links: [*links, *(link[::-1] for link in links)],
    "outwards": lambda links: links,
    "inwards": lambda links: [link[::-1] for link in links],
}
