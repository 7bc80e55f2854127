"""Vocabularies, tokenizers and the other transforms of text."""

from ascus import compat
from ascus.dataset.text._jieba import JiebaMode, JiebaTokenizer
from ascus.dataset.text._sentence_piece import (
    SentencePieceModel,
    SentencePieceTokenizer,
    SentencePieceVocab,
    SPieceTokenizerLoadType,
    SPieceTokenizerOutType,
)
from ascus.dataset.text._sequences import AddToken, Ngram, SlidingWindow, Truncate, TruncateSequencePair
from ascus.dataset.text._strings import (
    CaseFold,
    FilterWikipediaXML,
    NormalizeForm,
    NormalizeUTF8,
    RegexReplace,
    ToNumber,
    to_bytes,
    to_str,
)
from ascus.dataset.text._tokenizers import (
    BasicTokenizer,
    BertTokenizer,
    PythonTokenizer,
    RegexTokenizer,
    UnicodeCharTokenizer,
    UnicodeScriptTokenizer,
    WhitespaceTokenizer,
    WordpieceTokenizer,
)
from ascus.dataset.text._vectors import CharNGram, FastText, GloVe, ToVectors, Vectors
from ascus.dataset.text._vocab import Lookup, Vocab

__all__ = [
    "AddToken",
    "BasicTokenizer",
    "BertTokenizer",
    "CaseFold",
    "CharNGram",
    "FastText",
    "FilterWikipediaXML",
    "GloVe",
    "JiebaMode",
    "JiebaTokenizer",
    "Lookup",
    "Ngram",
    "NormalizeForm",
    "NormalizeUTF8",
    "PythonTokenizer",
    "RegexReplace",
    "RegexTokenizer",
    "SPieceTokenizerLoadType",
    "SPieceTokenizerOutType",
    "SentencePieceModel",
    "SentencePieceTokenizer",
    "SentencePieceVocab",
    "SlidingWindow",
    "ToNumber",
    "ToVectors",
    "Truncate",
    "TruncateSequencePair",
    "UnicodeCharTokenizer",
    "UnicodeScriptTokenizer",
    "Vectors",
    "Vocab",
    "WhitespaceTokenizer",
    "WordpieceTokenizer",
    "to_bytes",
    "to_str",
]

compat.add_historical_names(__name__)
