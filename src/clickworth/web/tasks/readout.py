"""`headlines readout`."""

from clickworth.errors import ClickworthError
from clickworth.headlines import read_out
from clickworth.headlines.report import write_chart
from clickworth.web.forms import ReadoutForm
from clickworth.web.tasks.work import Work


def run(form: ReadoutForm, work: Work) -> None:
    if bool(form.arms) == bool(form.table):
        raise ClickworthError("Either fill in the `arms` or add a `table`, but not both.")
    work.step("Comparing the headlines")
    tests = [arm.model_dump() for arm in form.arms] or work.paths(form.table)[0]
    readout = read_out(tests, prior=form.prior, columns=form.columns)
    work.table("arms", readout.arms)
    write_chart(readout, work.file("report.html"))
