"""The command line."""

import argparse
import importlib
import os
import signal
import sys
from pathlib import Path

from dualsl.workflow.home import HOME
from dualsl.workflow.messages import explain

RUN = """Runs the workflow in this folder, as config.yaml says, or `quick` if there is none. Only
stale steps rerun, and after any interruption the same command carries on.

Every option goes to Snakemake (see `snakemake --help`):
  dualsl run                       all cores, and every GPU if there are any
  dualsl run --cores 2 --resources gpu=0
  dualsl run --config preset=small experiments=[en-de] seeds=[1,2,3]
  dualsl run -n                    only list what would run
  dualsl run --profile slurm"""
REHEARSE = """Runs every stage of the study for a few steps, at full model size and with its largest
batch, and prints each stage's peak memory and projected time on this machine. The study's own
results are not touched. It takes the options of `dualsl run`:

  dualsl rehearse --config preset=paper"""
INIT = """Checks your data, says what it found, and writes DIR/config.yaml with an experiment named
`mine`, sized for the data and this machine. Then: cd DIR && dualsl run

  translation  two text files (plain, .gz, .bz2, .xz) or one table
  pairs        the same, for any two texts: meanings and utterances, code and comments
  text         a table, or a folder for each class with a .txt file for each example
  images       a folder for each class
Tables are TSV, CSV, JSON, JSON Lines, Parquet or workbooks. A folder may hold train/, val/, test/.

  dualsl init nl --task translation --train train.en train.nl
  dualsl init e2e --task pairs --train trainset.csv --columns mr ref
  dualsl init reviews --task text --train reviews.csv --columns body stars"""
PREDICT = """Reads standard input and writes one line for each line, blank for blank.

               without --dual        with --dual
  two texts    x → y                 y → x
  text         text → label          label → a new text
  images       path → label          label → the path of a new PNG file

  dualsl predict mine < new.en > new.nl

With --nbest, each candidate has a line: the input's number, its rank, its score and its text,
separated by tabs."""
SCORE = """Writes five tab-separated numbers for each pair, in nats: log P(x), log P(y|x), log P(y),
log P(x|y), and the gap between the two factorisations. A blank line gives a blank line.

  dualsl score mine test.en test.nl
  printf 'A fine film.\\tpos\\n' | dualsl score mine"""
EVALUATE = """Measures a finished pair of models on new test data, and writes CSV with the columns
model, metric and value. Nothing trains. It reads what `init --test` reads.

  dualsl evaluate mine new.en new.nl
  dualsl evaluate mine new.csv"""
STATUS = """Lists the jobs that are done, running or still to run, says why any must train again,
and estimates the time left."""
CONFIG = """Prints the settings in force, defaults included, as YAML that can serve as config.yaml.

  dualsl config --config preset=small experiments=[en-de] > en-de.yaml"""
CLEAN = """Removes, and lists by name, the earlier models, stored results and checkpoints that
neither config.yaml nor the latest run asks for. Going back to their settings then trains again."""


class ShowVersion(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object) -> None:
        from importlib.metadata import version  # which would slow every other command

        print(f"dualsl {version('dualsl')}")
        parser.exit()


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "dualsl", description="Dual supervised learning: does training both directions help?"
    )
    parser.add_argument("--version", action=ShowVersion, nargs=0, help="show the version")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, description: str) -> argparse.ArgumentParser:
        formatter = argparse.RawDescriptionHelpFormatter
        return commands.add_parser(
            name, help=summary, description=description, formatter_class=formatter
        )

    init = command("init", "set up a folder for your own data", INIT)
    init.add_argument("folder", metavar="DIR", type=Path)
    init.add_argument(
        "--task", required=True, type=str.lower, choices=["translation", "pairs", "text", "images"]
    )
    paths: dict = {"nargs": "+", "type": Path, "metavar": "PATH"}
    init.add_argument("--train", required=True, help="the training data", **paths)
    init.add_argument("--valid", help="default: held out of the training data", **paths)
    init.add_argument("--test", help="default: held out of the training data", **paths)
    init.add_argument("--unpaired", help="text for `plus` to learn from, a file a side", **paths)
    init.add_argument(
        "--languages", nargs=2, metavar=("X", "Y"), help="default: the files' endings"
    )
    init.add_argument(
        "--pretrained", metavar="NAME", help="fine-tune this model of Hugging Face's hub, or folder"
    )
    init.add_argument(
        "--marginals",
        metavar="NAME",
        help="a causal language model, used as it is; for --task text the generator starts from it",
    )
    init.add_argument(
        "--metrics",
        nargs=2,
        metavar=("P", "D"),
        help="what judges the primal and the dual model, such as chrf or exact_match",
    )

    command("run", "train, evaluate and write the report", RUN)
    command("rehearse", "see whether a study fits, and how long it takes", REHEARSE)

    predict = command("predict", "use a finished model", PREDICT)
    score = command("score", "give pairs their log-probabilities and gap", SCORE)
    evaluate = command("evaluate", "measure a finished model on new files", EVALUATE)
    for subparser in (predict, score, evaluate):
        subparser.add_argument("experiment", help="such as `mine`, or the path of a model's folder")
        subparser.add_argument(
            "--preset", help="default: config.yaml's, or the only one with results"
        )
        subparser.add_argument("--seed", type=int, help="default: the first")
        subparser.add_argument(
            "--arm", help="such as baseline or dsl; default: the best on validation"
        )
        subparser.add_argument("--variant", help="such as resnet32")
        subparser.add_argument("--cpu", action="store_true", help="even if there is a GPU")
    predict.add_argument("--dual", action="store_true", help="from y to x")
    for subparser in (predict, evaluate):
        subparser.add_argument(
            "--dual-inference",
            action=argparse.BooleanOptionalAction,
            help="rank the candidates with both models; default: only for the plus arm",
        )
    predict.add_argument("--beam", type=int, metavar="N", help="default: as in evaluation")
    predict.add_argument(
        "--nbest", type=int, metavar="N", help="write the N best translations or labels"
    )
    predict.add_argument("--out", type=Path, default=Path("samples"), help="folder for new images")
    score.add_argument(
        "files", nargs="*", type=Path, metavar="X Y", help="default: x<TAB>y on stdin"
    )

    evaluate.add_argument("files", nargs="+", type=Path, metavar="X [Y]")
    for subparser in (init, evaluate):
        subparser.add_argument(
            "--columns", nargs=2, metavar=("X", "Y"), help="a table's, by name or from 1"
        )

    status = command("status", "what is done, and how long the rest will take", STATUS)
    config = command("config", "the settings in force", CONFIG)
    for subparser in (status, config):
        subparser.add_argument(
            "--config", nargs="+", default=[], metavar="KEY=VALUE", help="as for `run`"
        )
    clean = command("clean", "free the space of old results", CLEAN)
    clean.add_argument("-n", "--dry-run", action="store_true", help="only say what would go")
    return parser


def snakemake_command(options: list[str]) -> list[str]:
    for place, word in enumerate(options[1:], 1):
        if options[place - 1] == "--profile" and word == "slurm" and not Path(word).exists():
            options[place] = str(HOME / "profiles" / word)
    defaults = ["--snakefile", str(HOME / "Snakefile")]
    # On a cluster, `--cores all` would cap each job's threads at the login node's cores.
    if not any(word.partition("=")[0] in ("--profile", "--executor", "-e") for word in options):
        defaults += ["--cores", "all"]
    return [sys.executable, "-m", "snakemake", *defaults, *options]


def main(words: list[str] | None = None) -> None:
    words = sys.argv[1:] if words is None else words
    wants_help = words[1:] in (["-h"], ["--help"])
    if words[:1] == ["run"] and not wants_help:
        # It becomes Snakemake, so that signals and the exit status are Snakemake's own.
        os.execv(sys.executable, snakemake_command(words[1:]))
    if words[:1] == ["rehearse"] and not wants_help:
        from dualsl.cli.rehearse import rehearse

        return rehearse(snakemake_command(words[1:]))
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    arguments = build_parser().parse_args(words)
    try:
        importlib.import_module(f"dualsl.cli.{arguments.command}").main(arguments)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except BrokenPipeError:  # as after `| head`
        os._exit(128 + signal.SIGPIPE)
    except Exception as error:
        if (cause := explain(error)) is None:
            raise
        sys.exit(f"Error: {cause}")
