# The entry points. Each one does whatever set-up it needs.
ENV ?= $(CURDIR)/.conda
CONDA ?= $(firstword $(foreach tool,micromamba mamba conda,$(shell command -v $(tool))))
export PATH := $(ENV)/bin:$(PATH)

CONFIGURE = cmake -S . -G Ninja -DCMAKE_PREFIX_PATH=$(ENV) -DCMAKE_C_COMPILER=$(ENV)/bin/cc
C_FILES = $(shell find src tests -name '*.[ch]')

.PHONY: all sanitized demo test lint format clean

all: build/build.ninja
	@cmake --build build

sanitized: build/sanitized/build.ninja
	@cmake --build build/sanitized

demo: all
	cd examples && ../build/ducksoup run pipelines/town.yaml --no-history

test: all sanitized $(ENV)/.test-tools
	python -m pytest -n auto $(ARGS)

lint: build/build.ninja $(ENV)/.test-tools
	clang-format --dry-run --Werror $(C_FILES)
	run-clang-tidy -quiet -p build -extra-arg=-isystem$(shell $(ENV)/bin/cc -print-file-name=include)
	ruff check .
	ruff format --check .
	mypy

format: $(ENV)/.test-tools
	clang-format -i $(C_FILES)
	ruff format -q .

clean:
	rm -rf build

build/build.ninja: | $(ENV)/.ready
	$(CONFIGURE) -B build

build/sanitized/build.ninja: | $(ENV)/.ready
	$(CONFIGURE) -B build/sanitized -DSANITIZE=ON

# A stamp holds a copy of the file that it was made from, so a new checkout of the same text is
# not set up again.
$(ENV)/.ready: environment.yml
	@cmp -s $< $@ || { \
	  test -n "$(CONDA)" || { echo "Install micromamba, mamba or conda first." >&2; exit 1; }; \
	  rm -rf $(ENV) && $(CONDA) env create -y -q -p $(ENV) -f $< && cp $< $@; }

$(ENV)/.test-tools: tests/requirements.txt $(ENV)/.ready
	@cmp -s $< $@ || { python -m pip install -q --root-user-action ignore -r $< && cp $< $@; }
