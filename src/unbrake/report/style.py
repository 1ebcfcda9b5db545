"""Colours that colour-blind readers can tell apart (Okabe and Ito), and matplotlib's settings."""

BLUE, ORANGE, GREEN, PURPLE, SKY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#56b4e9"
INK, GREY, FAINT = "#1d2733", "#77828d", "#dfe4e9"
SERIES = (BLUE, ORANGE, GREEN, PURPLE, SKY)
DASHES = ("-", "--", "-.", ":", (0, (5, 1)))
DIVERGING = "RdBu"
WIDE = 6.8  # inches: a figure that has its row to itself

STYLE = {
    "font.size": 9,
    "font.sans-serif": ["DejaVu Sans", "Verdana", "Arial"],
    "text.color": INK,
    "text.parse_math": False,  # a name with dollar signs stays text
    "axes.edgecolor": GREY,
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "xtick.color": GREY,
    "ytick.color": GREY,
    "xtick.labelcolor": INK,
    "ytick.labelcolor": INK,
    "legend.frameon": False,
    "legend.fontsize": 8,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "savefig.dpi": 200,
    "svg.fonttype": "none",
    "svg.hashsalt": "unbrake",
}


def short(name: object, limit: int = 32) -> str:
    """A label that fits a figure. A leading underscore would hide it from a legend."""
    text = "".join(filter(str.isprintable, str(name))).lstrip("_")
    return text if len(text) <= limit else f"{text[: limit - 1]}…"
