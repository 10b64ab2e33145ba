from .fox_h import foxh as foxh
from .fox_h import log_foxh as log_foxh
