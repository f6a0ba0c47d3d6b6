PYTHON ?= python3
VENV ?= .venv

.PHONY: demo test lint

demo: $(VENV)/.station
	$(VENV)/bin/rosette demo $(if $(PORT),--port $(PORT))

test: $(VENV)/.everything
	$(VENV)/bin/python -m pytest $(TESTS)

lint: $(VENV)/.everything
	$(VENV)/bin/ruff check .
	$(VENV)/bin/ruff format --check .
	$(VENV)/bin/mypy
	$(VENV)/bin/lint-imports

$(VENV)/bin/pip:
	$(PYTHON) -m venv $(VENV)

# What a station needs, which leaves PyTorch out.
$(VENV)/.station: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet --editable .
	@touch $@

$(VENV)/.everything: pyproject.toml | $(VENV)/bin/pip
	$(VENV)/bin/pip install --quiet torch==2.14.1 torchvision==0.29.1 --editable '.[train,dev]'
	@touch $@ $(VENV)/.station
