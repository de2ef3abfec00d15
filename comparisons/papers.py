"""The figures that the two papers report. They are shown for comparison, and never as results.

Peiris, Díaz Millán, Sukhorukova and Ugon, "A comparison of rational and neural network based
approximations"; and "Neural implementations of rational approximation: CauchyNet and XNet".
"""

# sqrt|x - 0.25|, by loss and hidden nodes. Networks: the least loss in 200 epochs.
CUSP = {
    ("uniform", 10): {
        "ReLU": 0.088032,
        "fixed rational": 0.053663,
        "learnt rational": 0.055616,
        "rational, split training": 0.053655,
        "differential correction": 0.043765,
        "AAA": 3.67962e-6,
    },
    ("uniform", 2): {
        "ReLU": 0.467289,
        "fixed rational": 0.124133,
        "learnt rational": 0.123221,
        "rational, split training": 0.085358,
        "differential correction": 0.055986,
        "AAA": 0.142291,
    },
    ("mse", 10): {
        "ReLU": 9.03e-4,
        "fixed rational": 4.6e-5,
        "learnt rational": 4.3e-5,
        "rational, split training": 6.4e-5,
    },
    ("mse", 2): {
        "ReLU": 0.045839,
        "fixed rational": 5.50e-4,
        "learnt rational": 7.45e-4,
        "rational, split training": 5.77e-4,
    },
}

# KdV, by every k-th point and degree: the error on the samples, and on the whole grid.
KDV = {
    (20, 2): (1.29450, 1.49062),
    (20, 5): (0.583136, 1.57543),
    (20, 10): (0.172560, 245.347),
    (20, 18): (0.014062, 11404.1),
    (20, 20): (0.010817, 88023.9),
    (10, 2): (1.36991, 1.40803),
    (10, 5): (0.609975, 0.702071),
    (10, 10): (0.209718, 0.334155),
    (10, 18): (0.034389, 15.3977),
    (10, 20): (0.027058, 9.19141),
}

# Table 1 of the second paper, by function and XNet's width.
TABLE_1 = {
    key: dict(zip(("XNet", "tanh", "GELU", "PAU"), errors, strict=True))
    for key, errors in {
        ("runge", 16): (5.441e-5, 1.752e-2, 2.601e-2, 2.083e-3),
        ("runge", 32): (2.233e-5, 1.541e-2, 3.843e-2, 8.693e-4),
        ("runge", 64): (2.074e-5, 1.699e-2, 3.736e-2, 4.870e-4),
        ("runge", 128): (8.973e-7, 8.801e-3, 3.954e-2, 7.875e-4),
        ("sqrt-abs", 16): (1.459e-4, 1.523e-3, 1.331e-3, 1.323e-3),
        ("sqrt-abs", 32): (9.549e-5, 2.102e-3, 1.292e-3, 6.084e-2),
        ("sqrt-abs", 64): (1.858e-4, 2.022e-3, 1.312e-3, 4.963e-4),
        ("sqrt-abs", 128): (9.923e-5, 1.961e-3, 1.693e-3, 2.111e-3),
    }.items()
}

# Its Tables 2 to 4, by model. "error" is the figure that each study ranks by.
BURGERS = {
    name: {"error": max(errors)}
    | dict(zip(("shock_0.2", "shock_0.4", "shock_0.6"), errors, strict=True))
    for name, errors in {
        "XNet": (3.109e-3, 1.443e-3, 7.303e-4),
        "GELU": (8.785e-3, 2.957e-2, 4.546e-2),
        "tanh": (5.644e-2, 7.270e-2, 9.566e-2),
    }.items()
}
_NLS = ("error", "residual", "mse_real", "mse_imag", "relative_real", "relative_imag", "boundary")
NLS = {
    "tanh 4x100": dict(
        zip(_NLS, (0.194, 3.571e-2, 2.748e-3, 6.764e-3, 0.1087, 0.194, 8.145e-6), strict=True)
    ),
    "CauchyNet": dict(
        zip(
            _NLS, (2.528e-3, 1.538e-3, 5.522e-7, 1.189e-6, 1.57e-3, 2.528e-3, 3.185e-8), strict=True
        )
    ),
}
_FLOW = ("error", "residual", "mse_u1", "mse_u2", "relative_u1", "relative_u2", "boundary")
KOVASZNAY = {
    "tanh 4x100": dict(
        zip(
            _FLOW,
            (9.222e-4, 1.21e-2, 9.222e-4, 2.089e-4, 2.414e-2, 1.457e-2, 1.506e-4),
            strict=True,
        )
    ),
    "CauchyNet": dict(
        zip(
            _FLOW,
            (1.072e-6, 4.769e-3, 1.072e-6, 7.879e-7, 2.603e-4, 8.951e-5, 8.127e-7),
            strict=True,
        )
    ),
}
