"""Time audioverify beside its fastest peers in one run, and print a Markdown table.

    env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE python benchmarks/speed [GROUP ...] [--corpus FOLDER]

Times are the best of a few runs. Memory is the peak of Python's and NumPy's allocations.
"""

import argparse
import os
import tempfile
import warnings
from pathlib import Path

import evaluation
import features
import models
import pipelines
import tools
from threadpoolctl import threadpool_info
from timing import HEADER

GROUPS = {
    "features": features.rows,
    "mixtures": models.mixture_rows,
    "hmms": models.hmm_rows,
    "pipelines": pipelines.rows,
    "search": pipelines.search_rows,
    "parts": pipelines.part_rows,
    "evaluation": evaluation.rows,
    "tools": tools.rows,
    "start": tools.start_rows,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=", ".join(GROUPS))
    parser.add_argument("--corpus", type=Path, help="a folder that holds esc10/<class>/*.ogg, for the search")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    kernels = {
        f"{pool['internal_api']} ({pool.get('architecture')})"
        for pool in threadpool_info()
        if pool["user_api"] == "blas"
    }
    print(f"{os.cpu_count()} cores; BLAS: {', '.join(sorted(kernels))}\n\n{HEADER}")
    for group in args.groups or GROUPS:
        with tempfile.TemporaryDirectory() as folder:
            for row in GROUPS[group](Path(folder), args.corpus):
                print(row, flush=True)


if __name__ == "__main__":
    main()
