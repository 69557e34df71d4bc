"""What Dask costs: two local workers beside two threads, on 50,000 bars."""

from functools import partial

from distributed import Client, LocalCluster

import qoverfit as qo
from benchmarks.scale import dips
from benchmarks.timing import race
from qoverfit.market.simulated import MARKETS


def main() -> None:
    prices = MARKETS["null_hourly"](2027, 50_000)
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(
        n_workers=2, threads_per_worker=1, scheduler_kwargs={"dashboard": False}, **loopback
    )
    with cluster, Client(cluster) as client:
        for trials in (1000, 10_000, 100_000):
            analyze = partial(qo.analyze, prices, "dip", dips(trials))
            on_cluster = partial(analyze, executor=client)
            race(
                f"analyze, {trials:,} trials on Dask", on_cluster, "two threads", analyze, repeats=2
            )


if __name__ == "__main__":
    main()
