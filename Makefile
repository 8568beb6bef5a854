UV := tools/uv.sh
BIN := .venv/bin
INSTALLED := .venv/.installed
PEERS := .venv-peers
# jieba and seqeval are pure Python and publish no wheels. No other package may be built from source.
WHEELS_ONLY := --only-binary :all: --no-binary jieba,seqeval,paddle-ner
PLATFORMS := x86_64-manylinux_2_28 aarch64-apple-darwin x86_64-pc-windows-msvc

.PHONY: install install-gpu pins check-pins quickstart model test test-install lint
.PHONY: benchmark benchmark-recipe benchmark-deploy benchmark-bundled

install: $(INSTALLED)

# uv finds the interpreter that .python-version names, or downloads it.
%/pyvenv.cfg: .python-version
	$(UV) venv --quiet --clear $*

$(INSTALLED): .venv/pyvenv.cfg requirements.txt pyproject.toml
	$(UV) pip install --quiet --python .venv --compile-bytecode $(WHEELS_ONLY) --requirement requirements.txt --editable .
	touch $@

# Paddle's CPU and GPU builds install the same files, so the CPU build is removed first.
install-gpu: install
	$(BIN)/python -m pip uninstall --yes paddlepaddle
	$(BIN)/python -m pip install --requirement requirements-gpu.txt

pins:
	$(UV) pip compile --quiet --upgrade --universal --no-annotate --custom-compile-command "make pins" \
		--extra dev pyproject.toml --output-file requirements.txt

# The pins (Python 3.12) and the bounds (3.13 and 3.14) must resolve to wheels on every platform.
check-pins: export MACOSX_DEPLOYMENT_TARGET := 14.0
check-pins:
	set -e; for platform in $(PLATFORMS); do \
		resolve="$(UV) pip compile --quiet $(WHEELS_ONLY) --python-platform $$platform --python-version"; \
		$$resolve 3.12 requirements.txt pyproject.toml >/dev/null; \
		$$resolve 3.13 pyproject.toml >/dev/null; \
		$$resolve 3.14 pyproject.toml >/dev/null; \
	done

quickstart: install
	$(BIN)/python tools/train.py -c configs/quickstart.yml --overwrite
	$(BIN)/python tools/predict.py -m output/quickstart/best \
		"京东买的苹果好大一股农药味" \
		"芒果收到就发霉了，孩子吃完拉肚子" \
		"橙子很甜，没有坏的，下次还来天猫买"
	$(BIN)/python tools/sample_reviews.py output/quickstart/reviews.csv
	$(BIN)/python tools/report.py -i output/quickstart/reviews.csv --out output/quickstart/report

# Rebuilds the bundled model. A finished run is not repeated, and an interrupted one resumes.
model: install
	$(BIN)/python tools/train.py -c configs/food.yml --resume
	$(BIN)/python tools/distill.py -c configs/distill.yml --resume
	$(BIN)/python tools/export.py -m output/distill/best --int8 --dev food-reviews --out paddle_ner/bundled/int8 --overwrite
	cp output/distill/best/* paddle_ner/bundled/

test: install
	$(BIN)/python -m pytest --numprocesses 2 --dist loadfile

test-install: install
	$(BIN)/python -m pytest --numprocesses 2 -m install tests/test_install.py

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(PEERS)/.installed: tools/benchmark/requirements-peers.txt $(PEERS)/pyvenv.cfg
	$(UV) pip install --quiet --python $(PEERS) --requirement $<
	touch $@

benchmark: install $(PEERS)/.installed
	$(BIN)/python tools/benchmark/train_speed.py --peers $(PEERS)/bin/python

benchmark-recipe: install $(PEERS)/.installed
	$(BIN)/python tools/benchmark/recipe_speed.py --peers $(PEERS)/bin/python

# Needs the model that food.yml trains.
benchmark-deploy: install $(PEERS)/.installed
	$(BIN)/python tools/benchmark/tag_speed.py --peers $(PEERS)/bin/python

# Needs that model too, as the teacher.
benchmark-bundled: install $(PEERS)/.installed
	$(BIN)/python tools/benchmark/bundled_speed.py --peers $(PEERS)/bin/python
	$(BIN)/python tools/benchmark/file_speed.py --tables
	$(BIN)/python tools/benchmark/serve_speed.py
