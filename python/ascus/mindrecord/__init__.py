"""MindRecord files: their writer, their readers, their encryption, and converters from other formats."""

from ascus import compat
from ascus.mindrecord._converters import Cifar10ToMR, Cifar100ToMR, ImageNetToMR, MnistToMR
from ascus.mindrecord._encryption import set_dec_mode, set_enc_key, set_enc_mode
from ascus.mindrecord._from_csv import CsvToMR
from ascus.mindrecord._from_tfrecord import TFRecordToMR
from ascus.mindrecord._readers import FileReader, MindPage
from ascus.mindrecord._status import FAILED, SUCCESS, ParamTypeError, ParamValueError
from ascus.mindrecord._writer import FileWriter

__all__ = [
    "FAILED",
    "SUCCESS",
    "Cifar10ToMR",
    "Cifar100ToMR",
    "CsvToMR",
    "FileReader",
    "FileWriter",
    "ImageNetToMR",
    "MindPage",
    "MnistToMR",
    "ParamTypeError",
    "ParamValueError",
    "TFRecordToMR",
    "set_dec_mode",
    "set_enc_key",
    "set_enc_mode",
]

compat.add_historical_names(__name__)
