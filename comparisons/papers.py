"""The figures that the two papers report. They are shown for comparison, and never as results.

Peiris, Díaz Millán, Sukhorukova and Ugon, "A comparison of rational and neural network based
approximations"; and "Neural implementations of rational approximation: CauchyNet and XNet".
"""

# sqrt|x - 0.25|, by loss, hidden nodes and network: the final and the least loss in these epochs.
EPOCHS, SPLIT = (50, 100, 200), "rational, split training"
_TRAINING: dict[tuple[str, int], dict[str, list[tuple[float, float | None]]]] = {
    ("uniform", 10): {
        "ReLU": [(0.130828, 0.117747), (0.139669, 0.111249), (0.138172, 0.088032)],
        "fixed rational": [(0.175439, 0.125264), (0.105346, 0.071646), (0.084491, 0.053663)],
        "learnt rational": [(0.131586, 0.114195), (0.104754, 0.097785), (0.078658, 0.055616)],
        SPLIT: [(0.168947, 0.113316), (0.093841, None), (0.061735, 0.053655)],
    },
    ("uniform", 2): {
        "ReLU": [(0.492186, 0.469656), (0.505962, 0.467289), (0.503380, 0.467289)],
        "fixed rational": [(0.211703, 0.204005), (0.212665, 0.170603), (0.166955, 0.124133)],
        "learnt rational": [(0.219781, 0.206314), (0.183087, 0.183087), (0.151559, 0.123221)],
        SPLIT: [(0.196001, 0.144596), (0.144665, 0.106687), (0.122333, 0.085358)],
    },
    ("mse", 10): {
        "ReLU": [(1.848e-3, 1.848e-3), (9.15e-4, 9.08e-4), (9.14e-4, 9.03e-4)],
        "fixed rational": [(8.85e-4, 8.85e-4), (1.53e-4, 1.53e-4), (4.6e-5, 4.6e-5)],
        "learnt rational": [(9.35e-4, 9.35e-4), (1.9e-4, 1.9e-4), (7e-5, 4.3e-5)],
        SPLIT: [(3.18e-4, 3.18e-4), (1.07e-4, 1.07e-4), (0.011278, 6.4e-5)],
    },
    ("mse", 2): {
        "ReLU": [(0.045868, 0.045840), (0.045864, 0.045840), (0.045934, 0.045839)],
        "fixed rational": [(4.621e-3, 4.621e-3), (2.096e-3, 2.096e-3), (5.78e-4, 5.5e-4)],
        "learnt rational": [(5.893e-3, 5.893e-3), (1.33e-3, 1.33e-3), (7.73e-4, 7.45e-4)],
        SPLIT: [(5.291e-3, 5.291e-3), (2.445e-3, 2.445e-3), (6.02e-4, 5.77e-4)],
    },
}
CUSP_NETWORKS = {
    (name, *case, epochs): losses
    for case, networks in _TRAINING.items()
    for name, runs in networks.items()
    for epochs, losses in zip(EPOCHS, runs, strict=True)
}
# The largest errors of its direct fits, by their true type. Its AAA "(m, m)" has degree m - 1.
CUSP_FITS = {
    ("differential correction", (21, 20)): 0.043765,
    ("differential correction", (20, 20)): 0.048419,
    ("differential correction", (21, 21)): 0.044111,
    ("differential correction", (5, 4)): 0.055986,
    ("differential correction", (4, 4)): 0.085953,
    ("differential correction", (5, 5)): 0.034755,
    ("AAA", (20, 20)): 3.67962e-6,
    ("AAA", (4, 4)): 0.142291,
    ("textbook AAA", (19, 19)): 2.60686e-4,
    ("textbook AAA", (20, 20)): 3.67962e-6,
    ("textbook AAA", (3, 3)): 1707.08,
    ("textbook AAA", (4, 4)): 0.142291,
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
