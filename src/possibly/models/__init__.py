"""The models that `infer` takes, and `Custom` for writing your own."""

from possibly.models.bivariate import BivariateNormal
from possibly.models.counts import Binomial, Poisson
from possibly.models.custom import Custom
from possibly.models.gamma import Gamma
from possibly.models.glm import GLM
from possibly.models.lifetimes import Exponential, LogNormal, Weibull
from possibly.models.multinomial import Multinomial
from possibly.models.normal import Normal
from possibly.models.normal_mean import NormalMean
from possibly.models.scipy_family import from_scipy
from possibly.models.two_by_two import TwoByTwo
from possibly.models.two_means import TwoMeans

__all__ = [
    "GLM",
    "Binomial",
    "BivariateNormal",
    "Custom",
    "Exponential",
    "Gamma",
    "LogNormal",
    "Multinomial",
    "Normal",
    "NormalMean",
    "Poisson",
    "TwoByTwo",
    "TwoMeans",
    "Weibull",
    "from_scipy",
]
