from ._methods.aaa import aaa
