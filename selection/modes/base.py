"""What every mode decides, and the answers that most modes give."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar

from sentsift.arrays import Floats, Ints, unit
from sentsift.indexer.search.scope import Scope
from sentsift.selection.modes.inputs import EncodedExamples, ModeOptions
from sentsift.selection.modes.queries import Queries
from sentsift.selection.modes.query_maker import QueryMaker
from sentsift.selection.picks import Picks
from sentsift.selection.rows import Ranking, Rows


class Mode(ABC):
    """A way to find rows that are like some examples. An instance serves one request.

    A subclass must give `description` and `queries`. It may override the rest, which a selection uses in this order:

    1. `queries` and then `fallback_queries` say what to search for, `guides` where, and `ranking` does the search.
    2. The filters drop rows, until each label has `pool_factor` times its quota of candidates.
    3. `second_look` cuts those down to the quotas.
    4. With --rerank, another encoder scores what is left against `rerank_queries`.

    A label's *quota* is the number of rows that it is to get.
    """

    description: ClassVar[str]
    """A sentence or two for users, which the dashboard shows."""
    needs_labels: ClassVar[bool] = False
    """Whether to refuse examples without labels."""
    has_label_shares: ClassVar[bool] = True
    """Whether the queries belong to labels. If they all have NO_LABEL, say False, and equal shares are refused."""
    finds_neighbours: ClassVar[bool] = False
    """Whether --neighbours K gives the K nearest rows of each example. If not, it sets the size to K rows each."""
    ranks_rows: ClassVar[bool] = True
    """Whether rows are chosen, and ordered, by their scores. If not, there is nothing to rerank."""
    warns_if_typical: ClassVar[bool] = True
    """Whether to warn when an average of examples is no different from the bank's, and so makes a poor query."""
    pool_factor: int = 1
    """How many candidates `second_look` is given for each row that it keeps."""
    task_weight: ClassVar[float] = 0.0
    """How much of the average of all examples is added to each query for an example or a label."""
    whitens_averages: ClassVar[bool] = False
    """Whether averages are turned away from the directions in which all of the bank's text varies."""

    def __init__(self, examples: EncodedExamples, rows: Rows, options: ModeOptions) -> None:
        self.examples = examples
        self.rows = rows
        self.options = options
        self.maker = QueryMaker(
            examples, rows.store, options, task_weight=self.task_weight, whiten=self.whitens_averages
        )

    @abstractmethod
    def queries(self, quotas: Ints) -> Queries:
        """What to search for, given each label's quota of candidates, (labels,).

        Either every label has a query, or all queries have NO_LABEL and fill the sum of the quotas together.
        """

    def guides(self) -> Queries | None:
        """Averages that say where in a large bank the rows are. If there are any, `queries` search there first.

        With very many labels, these take the place of `queries`.
        """
        return None

    def fallback_queries(self) -> list[Queries]:
        """What to search for, in turn, if `queries` reach their depth limits before the quotas are met."""
        return [self.maker.task_average()]

    def ranking(self, scope: Scope, queries: Queries) -> Ranking:
        """Each query's rows within the scope, best first. Nothing is searched until the ranking is asked for rows."""
        return self.rows.search(scope, queries.vectors, self.options.exact, queries.are_sentences)

    def second_look(self, pool: Picks, quotas: Ints) -> Picks:
        """Keep each label's quota of candidates that have passed the filters. Override it with `pool_factor`."""
        return pool

    def rerank_queries(self, label_vectors: Floats, all_vectors: Floats, bank_mean: Callable[[], Floats]) -> Floats:
        """One label's unit queries, (queries, dimensions), for the encoder of --rerank. A row gets its best cosine.

        Args:
            label_vectors: (examples, dimensions), that encoder's vectors of the label's examples.
            all_vectors: (examples, dimensions), its vectors of all labels' examples.
            bank_mean: Gives what to subtract from averages, (dimensions,). The first call encodes a sample of the bank.
        """
        return unit(label_vectors.mean(axis=0) - bank_mean())[None]

    def warnings(self) -> list[str]:
        """What the user should know about the queries that have been made so far."""
        if self.warns_if_typical:
            return [*self.maker.feedback.warnings, *self.maker.typical_warnings()]
        return list(self.maker.feedback.warnings)
