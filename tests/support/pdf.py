"""Drawing on a PDF's page."""


def rule_table(pdf, xs, ys):
    for x in xs:
        pdf.line(x, ys[0], x, ys[-1])
    for y in ys:
        pdf.line(xs[0], y, xs[-1], y)
