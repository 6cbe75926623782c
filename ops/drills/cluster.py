"""Moves operators between a Cluster's primaries under load, then counts the money: `ops/drill cluster [MOVES]`."""

import sys

from ops.drills._on_cluster import drill


def reshard(running, operator):
    running.cluster.move(operator)


def main(moves=30):
    return drill([reshard] * moves, "slots moved")


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
