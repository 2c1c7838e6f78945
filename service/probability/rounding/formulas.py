"""The densities as textbooks define them, on enclosures. Each is called only inside its support."""

from service.probability.rounding.enclosures import Enclosure


def _log_factorial(n: Enclosure) -> Enclosure:
    return (n + n.constant(1)).log_gamma()


def _choices(n: Enclosure, k: Enclosure) -> Enclosure:
    if k.is_zero():
        return n.constant(1)
    return (_log_factorial(n) - _log_factorial(k) - _log_factorial(n - k)).exp()


def binomial(k: Enclosure, n: Enclosure, p: Enclosure, q: Enclosure) -> Enclosure:
    return _choices(n, k) * p**k * q ** (n - k)


def geometric(failures: Enclosure, p: Enclosure, q: Enclosure) -> Enclosure:
    return p * q**failures


def hypergeometric(k: Enclosure, total: Enclosure, marked: Enclosure, draws: Enclosure) -> Enclosure:
    return _choices(marked, k) * _choices(total - marked, draws - k) / _choices(total, draws)


def poisson(k: Enclosure, rate: Enclosure) -> Enclosure:
    return rate**k * (-rate).exp() / _log_factorial(k).exp()


def normal(x: Enclosure, mean: Enclosure, sd: Enclosure) -> Enclosure:
    z = abs(x - mean) / sd
    return (-z * z / z.constant(2)).exp() / (sd * z.tau().sqrt())


def beta(x: Enclosure, rest: Enclosure, a: Enclosure, b: Enclosure) -> Enclosure:
    one = x.constant(1)
    log_beta = a.log_gamma() + b.log_gamma() - (a + b).log_gamma()
    return x ** (a - one) * rest ** (b - one) / log_beta.exp()


def gamma(x: Enclosure, shape: Enclosure, scale: Enclosure) -> Enclosure:
    scaled = x / scale
    return scaled ** (shape - x.constant(1)) * (-scaled).exp() / (shape.log_gamma().exp() * scale)


def exponential(x: Enclosure, rate: Enclosure) -> Enclosure:
    return rate * (-rate * x).exp()
