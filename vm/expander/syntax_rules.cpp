// syntax-rules: matching patterns and filling in templates, straight from their syntax.
#include <algorithm>
#include <utility>

#include "vm/expander/expander.hpp"
#include "vm/reader/reader.hpp"
#include "vm/runtime/equality.hpp"

namespace jackdaw::vm {

class Expander::Rules {
 public:
  Rules(Expander& expander, const Syntax* rules, Scope* scope) : expander_(expander), scope_(scope) {
    rules_ = operands(rules, 1);
    if (rules_[0]->is_identifier()) ellipsis_ = operands(rules, 2)[0];
    literals_ = elements(rules_[ellipsis_ ? 1 : 0], rules);
    rules_.erase(rules_.begin(), rules_.begin() + (ellipsis_ ? 2 : 1));
  }

  void check() {
    for (const Syntax* literal : literals_) {
      if (!literal->is_identifier()) fail_syntax("a literal must be an identifier", literal);
    }
    for (const Syntax* rule : rules_) {
      operands(rule, 1);
      if (!rule->car->is_pair()) fail_syntax("a pattern must be a list", rule);
      Matches variables;
      declare(rule->car->cdr, variables, 0);
      IdentifierMap<bool> seen;
      for (const Match& variable : variables) {
        if (!seen.emplace(variable.name, true).second)
          fail_syntax("a pattern has this variable twice", variable.name);
      }
    }
  }

  const Syntax* apply(const Syntax* form, Scope* scope) {
    use_ = form;
    use_scope_ = scope;
    for (const Syntax* rule : rules_) {
      Matches matches;
      if (!match(rule->car->cdr, form->cdr, matches)) continue;
      for (const Match& variable : matches) bound_[variable.name] = &variable;
      matches_ = &matches;
      return fill(operands(rule, 1, 1)[0], false);
    }
    fail_syntax("no rule of the macro matches", form);
  }

 private:
  // What a pattern variable matched: a form, or under `depth` ellipses, a Match for each repetition.
  struct Match {
    const Syntax* name;
    size_t depth = 0;
    const Syntax* form = nullptr;  // under an ellipsis: the pattern that repeats
    std::vector<Match> repetitions = {};
  };
  using Matches = std::vector<Match>;

  // A list, as its elements and its tail.
  struct Sequence {
    explicit Sequence(const Syntax* syntax)
        : tail(split_list(syntax->kind == Syntax::Kind::Vector ? syntax->car : syntax, parts)) {}
    Forms parts;
    const Syntax* tail;
  };

  static bool is_sequence(const Syntax* syntax) {
    return syntax->is_pair() || syntax->kind == Syntax::Kind::Vector;
  }

  bool is_literal(const Syntax* id) const {
    return std::ranges::any_of(literals_,
                               [&](const Syntax* literal) { return same_identifier(literal, id); });
  }
  bool means(const Syntax* syntax, std::string_view keyword) const {
    return syntax->is_named(keyword) && expander_.is_keyword(syntax, scope_, keyword);
  }
  bool is_ellipsis(const Syntax* syntax) const {
    return (ellipsis_ ? same_identifier(syntax, ellipsis_) : means(syntax, "...")) && !is_literal(syntax);
  }
  bool is_variable(const Syntax* syntax) const {
    return syntax->is_identifier() && !means(syntax, "_") && !is_literal(syntax);
  }

  // Appends a pattern's variables, in the order in which `match` does.
  void declare(const Syntax* pattern, Matches& variables, size_t depth) {
    if (is_ellipsis(pattern)) fail_syntax("an ellipsis must follow a pattern, once in a list", pattern);
    if (is_variable(pattern)) variables.push_back({pattern, depth});
    if (!is_sequence(pattern)) return;
    const Nesting nesting(expander_, pattern);
    const Sequence sequence(pattern);
    bool has_ellipsis = false;
    for (size_t i = 0; i < sequence.parts.size(); ++i) {
      const bool repeats =
          !has_ellipsis && i + 1 < sequence.parts.size() && is_ellipsis(sequence.parts[i + 1]);
      declare(sequence.parts[i], variables, depth + repeats);
      has_ellipsis |= repeats;
      i += repeats;
    }
    declare(sequence.tail, variables, depth);
  }

  // As equal? decides. A number has many spellings, and `eval` may give any object, so those go to the heap.
  bool is_same_atom(const Syntax* atom, const Syntax* form) const {
    if (is_sequence(form) || form->is_identifier()) return false;
    if (atom->kind == Syntax::Kind::Immediate && form->kind == atom->kind) return atom->value == form->value;
    if (atom->kind == Syntax::Kind::String || form->kind == Syntax::Kind::String)
      return atom->kind == form->kind && atom->text == form->text;
    Thread& t = *expander_.thread_;
    const Unparked unparked(t);
    const Root expected(t, to_datum(t, atom));
    const Value given = to_datum(t, form);
    return is_equal(t, expected, given);
  }

  bool match(const Syntax* pattern, const Syntax* form, Matches& matches) {
    if (is_variable(pattern)) matches.push_back({pattern, 0, form});
    if (pattern->is_identifier())
      return !is_literal(pattern) ||
             (form->is_identifier() && expander_.same_meaning(pattern, scope_, form, use_scope_));
    if (!is_sequence(pattern)) return is_same_atom(pattern, form);
    const Nesting nesting(expander_, use_);
    if (pattern->kind == Syntax::Kind::Vector)
      return form->kind == pattern->kind && match(pattern->car, form->car, matches);

    for (; pattern->is_pair(); pattern = pattern->cdr) {
      if (pattern->cdr->is_pair() && is_ellipsis(pattern->cdr->car)) {
        if (!match_repeats(pattern, form, matches)) return false;
        pattern = pattern->cdr;
      } else {
        if (!form->is_pair() || !match(pattern->car, form->car, matches)) return false;
        form = form->cdr;
      }
    }
    return match(pattern, form, matches);
  }

  // Advances `form` past the repetitions, leaving an element for each pattern after the ellipsis.
  bool match_repeats(const Syntax* pattern, const Syntax*& form, Matches& matches) {
    Forms available, after;
    split_list(form, available);
    split_list(pattern->cdr->cdr, after);
    const size_t first = matches.size();
    declare(pattern->car, matches, 1);
    for (size_t i = first; i < matches.size(); ++i) matches[i].form = pattern;
    Matches one;
    for (size_t count = available.size(); count > after.size(); --count, form = form->cdr, one.clear()) {
      if (!match(pattern->car, form->car, one)) return false;
      for (size_t i = 0; i < one.size(); ++i) matches[first + i].repetitions.push_back(std::move(one[i]));
    }
    return true;
  }

  size_t ellipses_after(const Forms& parts, size_t i) const {
    size_t count = 0;
    while (i + count + 1 < parts.size() && is_ellipsis(parts[i + count + 1])) ++count;
    return count;
  }

  const Syntax* fill(const Syntax* form, bool escaped) {
    Arena& arena = *expander_.build_.arena;
    if (form->is_identifier()) {
      if (const auto variable = bound_.find(form); variable != bound_.end()) {
        if (variable->second->depth > 0)
          fail_syntax("this pattern variable needs an ellipsis after it", form);
        return variable->second->form;
      }
      const Syntax*& renamed = renames_[form];
      return renamed ? renamed : renamed = expander_.alias(form, scope_, use_->where());
    }
    if (!is_sequence(form)) return form;
    const Nesting nesting(expander_, use_);
    const Sequence sequence(form);
    if (!escaped && form->is_pair() && is_ellipsis(form->car)) return fill(operands(form, 1, 1)[0], true);
    Forms filled;
    for (size_t i = 0; i < sequence.parts.size(); ++i) {
      const size_t ellipses = escaped ? 0 : ellipses_after(sequence.parts, i);
      repeat(sequence.parts[i], ellipses, escaped, filled);
      i += ellipses;
    }
    const Syntax* list = arena.list(filled, use_->where(), fill(sequence.tail, escaped));
    if (form->is_pair()) return list;
    Syntax* vector = arena.node(Syntax::Kind::Vector, use_->where());
    vector->car = list;
    return vector;
  }

  // A pattern variable in a template, and whether the ellipses inside that template are too few for it.
  struct Use {
    const Match** current;
    const Match* whole;
    bool must_repeat;
  };

  void find_uses(const Syntax* form, size_t ellipses, bool escaped, std::vector<Use>& uses) {
    if (const auto variable = form->is_identifier() ? bound_.find(form) : bound_.end();
        variable != bound_.end()) {
      if (variable->second->depth > 0)
        uses.push_back({&variable->second, variable->second, variable->second->depth > ellipses});
    }
    if (!is_sequence(form)) return;
    const Nesting nesting(expander_, use_);
    const Sequence sequence(form);
    escaped |= form->is_pair() && is_ellipsis(form->car);
    for (size_t i = 0; i < sequence.parts.size(); ++i)
      find_uses(sequence.parts[i], ellipses + (escaped ? 0 : ellipses_after(sequence.parts, i)), escaped,
                uses);
    find_uses(sequence.tail, ellipses, escaped, uses);
  }

  // A variable with ellipses to spare repeats here only if it matched together with one that must.
  void repeat(const Syntax* form, size_t ellipses, bool escaped, Forms& filled) {
    if (ellipses == 0) return filled.push_back(fill(form, escaped));
    const Nesting nesting(expander_, use_);
    std::vector<Use> uses, repeating;
    find_uses(form, ellipses - 1, escaped, uses);
    for (const Use& use : uses) {
      if (std::ranges::any_of(uses, [&](const Use& other) {
            return other.must_repeat && other.whole->form == use.whole->form;
          }))
        repeating.push_back(use);
    }
    if (repeating.empty()) return repeat_afresh(form, ellipses, filled);
    const size_t count = repeating[0].whole->repetitions.size();
    for (const Use& use : repeating) {
      if (use.whole->repetitions.size() != count)
        fail_syntax("variables under one ellipsis differ in length", use_);
    }
    for (size_t i = 0; i < count; ++i) {
      for (const Use& use : repeating) *use.current = &use.whole->repetitions[i];
      repeat(form, ellipses - 1, escaped, filled);
    }
    for (const Use& use : repeating) *use.current = use.whole;
  }

  // In ((a a ...) ...) the outer ellipsis has used `a` up, so the inner one starts from all of it again.
  void repeat_afresh(const Syntax* form, size_t ellipses, Forms& filled) {
    std::vector<const Match*> saved;
    saved.reserve(matches_->size());
    for (const Match& whole : *matches_) saved.push_back(std::exchange(bound_[whole.name], &whole));
    if (std::ranges::equal(saved, *matches_, {}, {}, [](const Match& whole) { return &whole; }))
      fail_syntax("an ellipsis follows a template with nothing to repeat", form);
    repeat(form, ellipses, false, filled);
    for (size_t i = 0; i < saved.size(); ++i) bound_[(*matches_)[i].name] = saved[i];
  }

  Expander& expander_;
  Scope* scope_;
  const Syntax* ellipsis_ = nullptr;
  Forms literals_, rules_;

  const Syntax* use_ = nullptr;
  Scope* use_scope_ = nullptr;
  const Matches* matches_ = nullptr;
  IdentifierMap<const Match*> bound_;  // to the repetition under way
  IdentifierMap<const Syntax*> renames_;
};

void Expander::check_rules(const Syntax* rules, Scope* scope) { Rules(*this, rules, scope).check(); }

const Syntax* Expander::apply_rules(const Binding& macro, const Syntax* form, Scope* scope) {
  return Rules(*this, macro.rules, macro.scope).apply(form, scope);
}

}  // namespace jackdaw::vm
