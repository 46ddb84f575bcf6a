"""The objects that all requests share."""

from dataclasses import dataclass

from sentsift.service.cluster_probe import ClusterProbe
from sentsift.service.exports.exporter import Exporter
from sentsift.service.exports.job_store import JobStore
from sentsift.service.live_bank import LiveBank
from sentsift.service.offered_models import OfferedModels
from sentsift.service.options import Limits
from sentsift.service.projects import Projects
from sentsift.service.queue.request_queue import RequestQueue


@dataclass(frozen=True)
class ServiceContext:
    """Made once, when the service starts."""

    bank: LiveBank
    models: OfferedModels
    limits: Limits
    queue: RequestQueue
    jobs: JobStore
    exporter: Exporter
    projects: Projects
    cluster: ClusterProbe | None
    """None if the bank is searched on this machine."""
