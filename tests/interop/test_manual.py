"""The manual: its commands run, print what it shows and have its options, and its checks can fail."""

import functools
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from command import ROOT, executable, fxgraph
from manual import BLOCK, faults_of, pages
from public_names import entries_of
from reference import rows_of
from stand_ins import STAND_INS

OPTION = re.compile(r"(?<![\w-])--?[a-z][\w-]*")
HELP = {"-h", "--help"}
NOT_RUN = re.compile(
    r"""^(scripts/(build|install-packages|run|test)|cmake|g\+\+|pip|export)(\s|$)  # They build or install.
      | ^build-onnx/run_onnx | torchrun  # test_onnx_executor.py and test_distributed.py run these programs.
      | fxgraph-to-tflite  # It needs litert-torch, which only tests/large has.
    """,
    re.VERBOSE,
)


def commands_in(page):
    """For each shell block, its commands, each with the output that is shown."""
    for block in BLOCK.finditer(page.read_text()):
        if block["language"] == "console":
            yield re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", block["text"], re.MULTILINE)
        elif block["language"] == "sh":
            yield [(line, "") for line in block["text"].splitlines()]


def session_of(page):
    return [(line, shown) for block in commands_in(page) for line, shown in block if not NOT_RUN.search(line)]


@functools.cache
def options_of(*command):
    listed = fxgraph(*command, "--help").stdout.partition("\nOptions:\n")[2].partition("\n\n")[0]
    return {name for names in re.findall(r"^  (-\S+)", listed, re.MULTILINE) for name in names.split(",")}


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in pages() if session_of(page)], ids=name_of)
def test_commands_print_what_is_shown(page, tmp_path):
    for folder in ("examples", "scripts", "tests"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    if page.name in STAND_INS:
        STAND_INS[page.name](tmp_path)
    folders = (ROOT / "scripts", executable().parent, Path(sys.executable).parent, os.environ["PATH"])
    path = os.pathsep.join(map(str, folders))
    for line, shown in session_of(page):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", line],
            cwd=tmp_path,
            env={**os.environ, "PATH": path},
            capture_output=True,
            text=True,
            timeout=600,
        )
        printed = done.stdout + done.stderr
        status = re.search(r"# status (\d)$", line)
        assert done.returncode == (int(status[1]) if status else 0), f"{line}\n{printed}"
        pattern = "".join(
            r"(?:.*\n)*" if row == "..." else re.escape(row + "\n") for row in shown.splitlines()
        )
        # A page may leave out the messages, as it must those of torch.
        matches = re.fullmatch(pattern, done.stdout) or re.fullmatch(pattern, printed)
        assert matches or not shown, f"{line}\n{printed}"


def test_every_command_in_a_block_has_its_options():
    lines = (line for page in pages() for block in commands_in(page) for line, _ in block)
    calls = [call for line in lines if (call := re.match(r"(?:fxgraph|scripts/run) (\w+)([^|&#]*)", line))]
    assert calls
    for call in calls:
        assert set(OPTION.findall(call[2])) <= options_of(call[1]), call[0]


def test_the_page_of_the_command_lists_all_that_its_help_does_and_no_more():
    opening, *parts = re.split(r"^## (.+)\n", (ROOT / "docs/command.md").read_text(), flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    commands = fxgraph("--help").stdout.partition("\nSubcommands:\n")[2].partition("\n\n")[0]
    assert set(sections) == set(re.findall(r"^  (\w+)", commands, re.MULTILINE))
    assert options_of() - HELP <= set(OPTION.findall(opening))
    for command, text in sections.items():
        first_cells = " ".join(re.findall(r"^\| (`-[^|]*)\|", text, re.MULTILINE))
        assert set(OPTION.findall(first_cells)) == options_of(command) - HELP, command


def test_typed_code_and_broken_links_are_faults(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `b`, c\n[ok](#a-b-c) [x](#d) [y](gone.md)\n```cpp\n// [z](#e)\n```\n")
    assert list(faults_of(page)) == [
        "the cpp block on line 3 is not cut from a file",
        "the link #d leads to no heading",
        "the link gone.md leads to no file",
    ]


def test_public_names_are_found_with_their_comments():
    header = """\
namespace fxgraph {
namespace detail {
inline auto hidden = R"(
{ )";
}  // namespace detail

/// Ids.
using first_id = int;
using second_id = int;

template <class T>
  requires requires(T x) { x.size(); }
std::function<void(int)> bare(T) {
  return {};
}

template <>
struct traits<int> {};
}  // namespace fxgraph
"""
    found = [(entry.names, entry.comment) for entry in entries_of(header)]
    assert found == [(["first_id", "second_id"], "Ids."), (["bare"], "")]


def reference_of(code):
    """The lines of the reference's rows, without names and marks."""
    rows = rows_of("", entries_of(f"namespace fxgraph {{\n{code}\n}}"))
    return [row.split(" | ")[1].removesuffix(" |").replace("`", "").split("<br>") for row in rows]


def test_the_reference_has_each_overload_without_its_body():
    code = """
/// Joins. More.
template <class T>
  requires requires(T x) { x.size(); } || small<T>
inline std::string join(const T& parts,  // A note.
                        std::string_view by = "std:: ; }") try {
  return parts.size() < 2 ? "{" : "//";
} catch (...) {
  throw;
}

/// The same, of none.
[[nodiscard]] constexpr operator_list join(std::function<void(int)> each = {}) noexcept { return {}; }
"""
    assert reference_of(code) == [
        [
            "Joins.",
            r"template <class T> requires requires(T x) {x.size();} \|\| small<T> "
            'string join(const T& parts, string_view by = "std:: ; }")',
            "The same, of none.",
            "operator_list join(function<void(int)> each = {})",
        ]
    ]


def test_the_reference_has_the_public_members_only():
    code = """
namespace detail {
struct base {
  bool empty() const { return true; }
};
}  // namespace detail

/// A box.
class box : public detail::base {
  int hidden_ = 0;

 public:
  enum class side : char { left, right = 1 << 2 };
  box(int width, int depth) : width{width}, depth_(depth) {}
  box(const box&) = delete;
  ~box() {}
  bool operator<(const box& other) const { return width < other.width; }

  int width = 1'000;  ///< In mm.
  std::function<int(int)> grow{};

 private:
  int depth_;
};
"""
    assert reference_of(code) == [
        [
            "A box.",
            "• enum class side {left, right = 1 << 2}",
            "• box(int width, int depth)",
            "• bool operator<(const box& other) const",
            "• int width = 1'000, function<int(int)> grow",
            "• bool empty() const",
        ]
    ]


@pytest.mark.parametrize("code", ["void open() {", "int unended", "MACRO(x) stray {} + 1"])
def test_code_that_is_not_understood_is_refused(code):
    with pytest.raises(ValueError):
        reference_of(code)
