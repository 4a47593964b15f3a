SHELL := bash
PYTHON ?= python3
LIGHT := .envs/light
TRAIN := .envs/train
TOOLS := .envs/tools

# Passed through the environment, so that no character in a folder's name reaches the shell.
override PHOTOS := $(value PHOTOS)
export PHOTOS

CHECK_PYTHON = $(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit( \
	"crackkit needs Python 3.11 or later, and %s is %d.%d. " % (sys.executable, sys.version_info[0], sys.version_info[1]) \
	+ "Name a newer one, as in: make $(MAKECMDGOALS) PYTHON=python3.12")'

.PHONY: demo test lint train-env browser

# Inspect generated samples, or your own photos with PHOTOS=folder.
demo: $(LIGHT)/.ready
ifeq ($(PHOTOS),)
	$(LIGHT)/bin/crackkit samples --out output/samples
	$(LIGHT)/bin/crackkit inspect output/samples --out output/demo --mm-per-px 0.2 --overwrite
else
	$(LIGHT)/bin/crackkit inspect --out "output/demo-$$(date +%Y%m%d-%H%M%S)" -- "$${PHOTOS/#\~/$$HOME}"
endif

test: lint browser
	$(TRAIN)/bin/python -m pytest --numprocesses 2 --dist loadfile

lint: train-env
	$(TRAIN)/bin/ruff check .
	$(TRAIN)/bin/ruff format --check .
	$(TRAIN)/bin/lint-imports --no-logo
	$(TRAIN)/bin/mypy

train-env: $(TRAIN)/.ready

# The pages are tested in Chromium: the one on PATH, else Debian's (as root), else Playwright's own.
browser: train-env
	@command -v chromium || command -v chromium-browser \
		|| { [ "$$(id -u)" = 0 ] && grep -qsx ID=debian /etc/os-release \
			&& apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --yes chromium; } \
		|| $(TRAIN)/bin/playwright install --only-shell chromium

# Without --clear, venv keeps the links to the Python of an earlier try.
$(LIGHT)/.ready: pyproject.toml
	@$(CHECK_PYTHON)
	$(PYTHON) -m venv --clear $(LIGHT)
	$(LIGHT)/bin/python -m pip install --quiet --editable .
	touch $@

# The project fetches its own micromamba, so the result is the same with or without conda.
# pip is told not to warn, as Detectron2's metadata asks for a formatter that it never uses.
$(TRAIN)/.ready: environment.yml pyproject.toml | $(TOOLS)/conda/bin/micromamba
	rm -rf $(TRAIN)
	PIP_NO_WARN_CONFLICTS=0 $(TOOLS)/conda/bin/micromamba create --yes --quiet --prefix "$(CURDIR)/$(TRAIN)" --file environment.yml
	touch $@

$(TOOLS)/conda/bin/micromamba:
	rm -rf $(TOOLS)
	$(PYTHON) -m venv $(TOOLS)/python
	$(TOOLS)/python/bin/python -m pip install --quiet py-rattler==0.30.0
	$(TOOLS)/python/bin/python tools/fetch_micromamba.py $(TOOLS)/conda
