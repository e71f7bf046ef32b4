#pragma once

#include "agent/runtimes/ruby/frames.h"
#include "agent/runtimes/ruby/interpreter.h"
#include "agent/runtimes/ruby/names.h"
#include "agent/runtimes/ruby/source_words.h"

namespace memscout::runtimes::ruby {

/// The parts of one census that read and name objects.
struct Heap {
  Heap(Memory& memory, const Interpreter& interpreter, const SourceWords& source)
      : words(source),
        objects(memory, interpreter.layout),
        symbols(objects, interpreter.symbol_ids),
        fields(objects, symbols, interpreter.shape_list),
        frames(objects),
        names(objects, symbols, fields, source.code()) {}

  const SourceWords& words;
  Objects objects;
  Symbols symbols;
  Fields fields;
  Frames frames;
  Names names;
};

}  // namespace memscout::runtimes::ruby
