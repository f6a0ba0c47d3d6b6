PYTHON ?= python3
VENV ?= .venv

.PHONY: demo test lint try-install

demo: $(VENV)/.station
	$(VENV)/bin/rosette demo $(if $(PORT),--port $(PORT))

test: $(VENV)/.everything
	$(VENV)/bin/python -m pytest --numprocesses 2 --dist loadfile $(TESTS)

lint: $(VENV)/.everything
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

# The last commit, built as a wheel, must work outside the checkout with only its own dependencies.
try-install:
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && \
	$(PYTHON) -m venv "$$folder" && cd "$$folder" && \
	bin/pip install --quiet "git+file://$(CURDIR)" && \
	export ROSETTE_CONFIG=/dev/null ROSETTE_DATA_DIR=data ROSETTE_MIN_FREE_GB=0 && \
	bin/python -c 'import edge_app.web.service' && \
	ROSETTE_CAMERA=simulated bin/rosette capture && \
	bin/rosette measure data/pictures/*/*/*-colour.png --json | grep -q centre_px

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)

# What a station needs, which leaves PyTorch out.
$(VENV)/.station: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --editable .
	@touch $@

$(VENV)/.everything: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet torch==2.14.1 torchvision==0.29.1 --editable '.[train,dev]'
	@touch $@ $(VENV)/.station
