"""The house in Prometheus's terms."""

from collections import Counter
from collections.abc import Iterator

import prometheus_client as prometheus
from prometheus_client.core import Metric
from prometheus_client.registry import Collector

from edge_app.hub.house import House
from edge_app.hub.hub import read_health
from edge_app.publish.metrics import gauge

_WEEKS = 8


class HouseMetrics(Collector):
    """Names start with `rosette_hub_`, so that none is summed with a station's own."""

    def __init__(self, house: House) -> None:
        self._house = house

    def scrape(self) -> bytes:
        registry = prometheus.CollectorRegistry()
        registry.register(self)
        prometheus.ProcessCollector(registry=registry)
        return prometheus.generate_latest(registry)

    def collect(self) -> Iterator[Metric]:
        overview = self._house.overview()
        stations = [
            ({"station": m.name}, m, read_health(m.health)) for m in overview.members.values()
        ]
        yield gauge(
            "hub_station_up",
            "1 if its last poll worked.",
            ((n, not m.problem) for n, m, _ in stations),
        )
        yield gauge(
            "hub_station_copied_timestamp_seconds",
            "When the hub's copy was last equal to it; 0 if never.",
            ((name, member.copied_at or 0) for name, member, _ in stations),
        )
        yield gauge(
            "hub_station_problems",
            "Problems that it last reported.",
            ((n, len(h.problems)) for n, _, h in stations),
        )
        yield gauge(
            "hub_station_disk_free_bytes",
            "Free on its data's disk.",
            ((n, h.disk_free_bytes) for n, _, h in stations),
        )
        yield gauge(
            "hub_station_last_measured_timestamp_seconds",
            "When its newest measured capture was taken.",
            ((name, health.last_measured_at) for name, _, health in stations),
        )
        opened = Counter((member.name, alert.kind.value) for member, alert in overview.alerts)
        yield gauge(
            "hub_open_alerts",
            "Alerts that ask for attention.",
            (({"station": name, "kind": kind}, count) for (name, kind), count in opened.items()),
        )
        crops = [
            (
                {
                    "station": overview.members[c.stays[-1].station].name,
                    "crop": c.plan.crop.name,
                    "crop_id": c.plan.crop.id,
                },
                c.plan,
            )
            for c in overview.growing
        ]
        yield gauge(
            "hub_crop_fresh_weight_grams",
            "The average head.",
            ((n, p.curve.latest) for n, p in crops if p.curve),
        )
        yield gauge(
            "hub_crop_harvest_timestamp_seconds",
            "When the target is or was reached.",
            ((n, p.harvest.at) for n, p in crops),
        )
        weeks = [
            ({"weeks_ahead": str(n)}, w) for n, w in enumerate(self._house.supply(overview, _WEEKS))
        ]
        yield gauge(
            "hub_supply_heads",
            "Heads that first reach their target.",
            ((n, w.heads) for n, w in weeks),
        )
        yield gauge(
            "hub_ordered_heads", "Heads that are ordered.", ((n, w.ordered) for n, w in weeks)
        )
        yield gauge(
            "hub_shortfall_heads",
            "Ordered heads that are lacking.",
            ((n, w.shortfall) for n, w in weeks),
        )
