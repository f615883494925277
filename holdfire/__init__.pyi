from holdfire.api.public import Result as Result
from holdfire.api.public import compare as compare
from holdfire.api.public import evaluate as evaluate
from holdfire.api.public import grade as grade
from holdfire.api.public import load_run as load_run
from holdfire.api.public import regrade as regrade
from holdfire.core.errors import HoldfireError as HoldfireError
from holdfire.core.errors import InvalidInputError as InvalidInputError
from holdfire.core.status import Gate as Gate
from holdfire.core.status import Status as Status
from holdfire.core.usage import Budget as Budget
from holdfire.grading.compare import Comparison as Comparison
from holdfire.grading.gap import Gap as Gap
from holdfire.grading.report import Report as Report
from holdfire.provenance.labels import Label as Label

__version__: str
