#include "services/jobs/screen/screen.h"

#include <vterm.h>

#include <algorithm>
#include <array>
#include <functional>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "base/utf8.h"
#include "services/jobs/screen/grid.h"
#include "services/jobs/screen/sequence_filter.h"

namespace bailiff::jobs {
namespace {

constexpr size_t kMostAnswerBytes = 256;
constexpr int kMostCombined = 16;

constexpr std::pair<absl::string_view, VTermKey> kNamedKeys[] = {
    {"enter", VTERM_KEY_ENTER},   {"return", VTERM_KEY_ENTER},
    {"tab", VTERM_KEY_TAB},       {"backspace", VTERM_KEY_BACKSPACE},
    {"escape", VTERM_KEY_ESCAPE}, {"esc", VTERM_KEY_ESCAPE},
    {"up", VTERM_KEY_UP},         {"down", VTERM_KEY_DOWN},
    {"left", VTERM_KEY_LEFT},     {"right", VTERM_KEY_RIGHT},
    {"insert", VTERM_KEY_INS},    {"delete", VTERM_KEY_DEL},
    {"home", VTERM_KEY_HOME},     {"end", VTERM_KEY_END},
    {"pageup", VTERM_KEY_PAGEUP}, {"pagedown", VTERM_KEY_PAGEDOWN},
};

constexpr std::pair<absl::string_view, VTermModifier> kModifiers[] = {
    {"ctrl", VTERM_MOD_CTRL},
    {"alt", VTERM_MOD_ALT},
    {"shift", VTERM_MOD_SHIFT},
};

// Takes "Ctrl-" or "ctrl+" and the like off the front.
int TakeModifiers(absl::string_view& name) {
  for (const auto& [word, modifier] : kModifiers) {
    if (name.size() > word.size() + 1 &&
        absl::StartsWithIgnoreCase(name, word) &&
        absl::StrContains("-+", name[word.size()])) {
      name.remove_prefix(word.size() + 1);
      return modifier | TakeModifiers(name);
    }
  }
  return VTERM_MOD_NONE;
}

VTermKey KeyNamed(absl::string_view name) {
  const std::string lower = absl::AsciiStrToLower(name);
  name = absl::StripPrefix(lower, "arrow");
  for (const auto& [known, key] : kNamedKeys) {
    if (name == known) return key;
  }
  int number = 0;
  return absl::ConsumePrefix(&name, "f") && absl::SimpleAtoi(name, &number) &&
                 number >= 1 && number <= 12
             ? static_cast<VTermKey>(VTERM_KEY_FUNCTION(number))
             : VTERM_KEY_NONE;
}

void AppendCharacter(uint32_t code, std::string& text) {
  const int more =
      int{code >= 0x80} + int{code >= 0x800} + int{code >= 0x10000};
  constexpr uint8_t kLeads[] = {0, 0xc0, 0xe0, 0xf0};
  text += static_cast<char>(kLeads[more] | code >> (6 * more));
  for (int i = more - 1; i >= 0; --i) {
    text += static_cast<char>(0x80 | (code >> (6 * i) & 0x3f));
  }
}

}  // namespace

// libvterm interprets the sequences, and calls back to draw. Its own screen
// does not check its bounds, nor say which rows are one line.
struct Screen::State {
  static State& Of(void* user) { return *static_cast<State*>(user); }

  static int PutGlyph(VTermGlyphInfo* glyph, VTermPos at, void* user) {
    State& self = Of(user);
    std::string text;
    int count = 0;
    while (glyph->chars[count] != 0)
      AppendCharacter(glyph->chars[count++], text);
    self.glyph_is_full = count >= kMostCombined;
    if (glyph->width == 0) return 1;
    self.grid().Put({at.row, at.col},
                    {.text = text,
                     .wide = glyph->width > 1,
                     .reverse = self.reverse,
                     .wrapped = self.in_text && at.col == 0 && count == 1});
    self.in_text = true;
    return 1;
  }

  // With no side margins, it moves whole rows or the end of one.
  static int Scroll(VTermRect area, int upward, int leftward, void* user) {
    Grid& grid = Of(user).grid();
    leftward == 0 ? grid.ScrollUp(area.start_row, area.end_row, upward)
                  : grid.ScrollLeft({area.start_row, area.start_col}, leftward);
    return 1;
  }

  static int Erase(VTermRect area, int, void* user) {
    for (int row = area.start_row; row < area.end_row; ++row) {
      Of(user).grid().Erase(row, area.start_col, area.end_col);
    }
    return 1;
  }

  static int SetAttribute(VTermAttr attribute, VTermValue* value, void* user) {
    if (attribute == VTERM_ATTR_REVERSE) Of(user).reverse = value->boolean != 0;
    return 1;
  }

  static int SetProperty(VTermProp property, VTermValue* value, void* user) {
    if (property == VTERM_PROP_ALTSCREEN) Of(user).second = value->boolean != 0;
    if (property == VTERM_PROP_CURSORVISIBLE) {
      Of(user).cursor_shows = value->boolean != 0;
    }
    return 1;
  }

  static void Answer(const char* bytes, size_t size, void* user) {
    std::string& answers = Of(user).answers;
    if (answers.size() < kMostAnswerBytes) answers.append(bytes, size);
  }

  Grid& grid() { return grids[second ? 1 : 0]; }

  VTermPos cursor() const {
    VTermPos at;
    vterm_state_get_cursorpos(vterm_obtain_state(terminal.get()), &at);
    return at;
  }

  void Interpret(absl::string_view unit) {
    // libvterm would keep every accent that is piled on one letter.
    if (glyph_is_full && !absl::ascii_isascii(unit[0])) return;
    if (absl::ascii_iscntrl(unit[0]) && unit.back() != 'm') in_text = false;
    vterm_input_write(terminal.get(), unit.data(), unit.size());
  }

  const std::unique_ptr<VTerm, void (*)(VTerm*)> terminal{vterm_new(2, 2),
                                                          vterm_free};
  VTermStateCallbacks callbacks{};
  SequenceFilter filter{std::bind_front(&State::Interpret, this)};
  std::array<Grid, 2> grids;
  uint64_t written = 0;
  std::string answers;
  bool second = false;
  bool cursor_shows = true;
  bool reverse = false;
  bool glyph_is_full = false;
  // Nothing has moved the cursor since the last glyph.
  bool in_text = false;
};

Screen::Screen(const v1::TerminalSize& size)
    : state_(std::make_unique<State>()) {
  VTerm* const terminal = state_->terminal.get();
  vterm_set_utf8(terminal, 1);
  vterm_output_set_callback(terminal, State::Answer, state_.get());
  VTermStateCallbacks& callbacks = state_->callbacks;
  callbacks.putglyph = State::PutGlyph;
  callbacks.scrollrect = State::Scroll;
  callbacks.erase = State::Erase;
  callbacks.setpenattr = State::SetAttribute;
  callbacks.settermprop = State::SetProperty;
  VTermState* const emulation = vterm_obtain_state(terminal);
  vterm_state_set_callbacks(emulation, &callbacks, state_.get());
  vterm_state_reset(emulation, 1);
  Resize(size);
  // For a restore that no save precedes, which would hide the cursor.
  state_->Interpret("\0337");
}

Screen::~Screen() = default;

void Screen::Write(absl::string_view bytes) {
  state_->written += bytes.size();
  for (Grid& grid : state_->grids) grid.set_now(state_->written);
  state_->filter.Write(bytes);
}

void Screen::Resize(const v1::TerminalSize& size) {
  const int rows = std::clamp<uint32_t>(size.rows(), 2, kMostScreenRows);
  const int columns =
      std::clamp<uint32_t>(size.columns(), 2, kMostScreenColumns);
  VTermPos at = state_->cursor();
  at.row -= state_->grid().Resize(rows, columns, at.row);
  for (Grid& grid : state_->grids) grid.Resize(rows, columns, 0);
  // A scrolling region must not outlast the rows that it had.
  state_->Interpret("\x1b[?6l\x1b[r");
  vterm_set_size(state_->terminal.get(), rows, columns);
  state_->Interpret(absl::StrCat("\x1b[", at.row + 1, ";", at.col + 1, "H"));
}

bool Screen::on_second_screen() const { return state_->second; }

v1::TerminalView Screen::View(uint64_t since, bool whole,
                              const Redactor& redactor) const {
  const VTermPos at = state_->cursor();
  v1::TerminalView view = state_->grid().View(since, whole || state_->second,
                                              {at.row, at.col}, redactor);
  if (view.screen() && state_->cursor_shows) {
    view.set_cursor_row(at.row + 1);
    view.set_cursor_column(at.col + 1);
  }
  return view;
}

absl::StatusOr<std::string> Screen::KeyBytes(absl::string_view name) {
  absl::string_view rest = name;
  const int modifiers = TakeModifiers(rest);
  if (const VTermKey key = KeyNamed(rest); key != VTERM_KEY_NONE) {
    std::string waiting = TakeAnswers();
    vterm_keyboard_key(state_->terminal.get(), key,
                       static_cast<VTermModifier>(modifiers));
    return std::exchange(state_->answers, std::move(waiting));
  }
  std::string bytes(absl::EqualsIgnoreCase(rest, "space") ? " " : rest);
  if (bytes.empty() || FirstCharacter(bytes).size != bytes.size()) {
    return absl::InvalidArgumentError(absl::StrCat(
        "there is no key \"", EscapeForDisplay(name.substr(0, 40)),
        "\". There are Enter, Tab, Escape, Backspace, Delete, Insert, Space, "
        "Up, Down, Left, Right, Home, End, PageUp, PageDown, F1 to F12 and "
        "single characters, each also after Ctrl-, Alt- or Shift-"));
  }
  if ((modifiers & VTERM_MOD_SHIFT) != 0) absl::AsciiStrToUpper(&bytes);
  if ((modifiers & VTERM_MOD_CTRL) != 0 && bytes.size() == 1) bytes[0] &= 0x1f;
  return (modifiers & VTERM_MOD_ALT) != 0 ? "\x1b" + bytes : bytes;
}

std::string Screen::TakeAnswers() { return std::exchange(state_->answers, {}); }

}  // namespace bailiff::jobs
