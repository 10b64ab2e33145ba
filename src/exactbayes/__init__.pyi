from . import models as models
from . import special as special
from .errors import ConvergenceError as ConvergenceError
from .errors import DomainError as DomainError
from .errors import ImproperPosteriorError as ImproperPosteriorError
from .numerics.parallel import threads as threads
