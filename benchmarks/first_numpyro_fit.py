"""What a new NumPyro user waits for: one parameter, and the sampler's default lengths for one chain."""

import jax
import numpyro
from numpyro import distributions
from numpyro.infer import MCMC, NUTS


def model():
    effect = numpyro.sample("effect", distributions.Cauchy(0, 0.707))
    numpyro.sample("z", distributions.Normal(5 * effect, 1), obs=2.1)


sampler = MCMC(NUTS(model), num_warmup=1000, num_samples=1000, progress_bar=False)
sampler.run(jax.random.PRNGKey(0))
print(sampler.get_samples()["effect"].mean())
