from .noncentral import NoncentralBeta as NoncentralBeta
from .noncentral import NoncentralChiSquare as NoncentralChiSquare
from .noncentral import NoncentralF as NoncentralF
from .r_squared import RSquared as RSquared
