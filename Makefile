# The front door. CMake does the building; scripts/packages.sh installs or names what is missing.
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
TOOLS = build/tools/bin
PYTEST = $(TOOLS)/python -m pytest
C_FILES = $(shell find src tests -name '*.[ch]')
MAKEFLAGS += --no-print-directory

# $(call cmake,FOLDER,OPTIONS)
cmake = cmake -S . -B $(1) --log-level=WARNING -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF $(2) >/dev/null && cmake --build $(1) -j $(JOBS)

.PHONY: all checked test test-real lint format bench clean

all:
	@scripts/packages.sh build
	@$(call cmake,build)
	@echo "Built build/torchup"

checked: $(TOOLS)/ready
	@$(call cmake,build/checked,-DTORCHUP_STRICT=ON -DTORCHUP_SANITIZE=ON -DTORCHUP_TESTS=ON)

$(TOOLS)/ready: tests/requirements.txt
	@scripts/packages.sh build test
	@python3 -m venv build/tools
	@$(TOOLS)/python -m pip install -q -r $<
	@touch $@

test: all checked
	build/checked/tests/unit
	$(PYTEST) -n $$(($(JOBS) + 1)) -m 'not real'

test-real: all checked
	$(PYTEST) -m real $(if $(ONLY),-k '$(ONLY)')

lint: checked
	@scripts/packages.sh lint
	clang-format --dry-run -Werror $(C_FILES)
	scripts/tidy.sh $(JOBS)
	$(TOOLS)/ruff check .
	$(TOOLS)/ruff format --check .
	$(TOOLS)/mypy

format: $(TOOLS)/ready
	clang-format -i $(C_FILES)
	$(TOOLS)/ruff format -q .

clean:
	rm -rf build dist
