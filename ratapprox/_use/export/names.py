"""The names that an exported function may not have."""

import keyword
import re

from ..._base.errors import InputError

C_KEYWORDS = """alignas alignof asm auto bool break case char complex const constexpr continue
    default do double else enum extern false float for goto if imaginary inline int long main
    noreturn nullptr register restrict return short signed sizeof static static_assert struct switch
    thread_local true typedef typeof union unsigned void volatile while linux unix"""
# <math.h> and <complex.h>, with what POSIX and GNU add. Each has a form for each type.
C_MATH = """acos acosh asin asinh atan atan2 atanh cabs cacos cacosh carg casin casinh catan catanh
    cbrt ccos ccosh ceil cexp cimag clog clog10 conj copysign cos cosh cpow cproj creal csin csinh
    csqrt ctan ctanh drem erf erfc exp exp10 exp2 expm1 fabs fdim finite floor fma fmax fmin fmod
    frexp gamma hypot ilogb isinf isnan j0 j1 jn ldexp lgamma llogb llrint llround log log10 log1p
    log2 logb lrint lround modf nan nearbyint nextafter nextdown nexttoward nextup pow pow10
    remainder remquo rint round roundeven scalb scalbln scalbn signbit significand sin sincos sinh
    sqrt tan tanh tgamma trunc y0 y1 yn acospi asinpi atan2pi atanpi compoundn cospi exp10m1 exp2m1
    log10p1 log2p1 logp1 pown powr rootn rsqrt sinpi tanpi fadd fdiv fmul fsqrt fsub"""
# The rest of C99's library, and the POSIX functions that compilers know.
C_LIBRARY = """abort abs alloca asctime assert atexit atof atoi atol atoll bcmp bcopy bsearch btowc
    bzero calloc clearerr clock close ctime difftime div errno exit fclose fe(clear|get|hold|raise|
    set|test|update)(except|exceptflag|round|env) feof ferror fflush ffs fget(c|pos|s|wc|ws) fopen
    fork fpclassify fput(c|s|wc|ws) fread free freopen fseek fsetpos ftell fwide fwrite get(c|char|
    env|s|wc|wchar) gmtime imaxabs imaxdiv index isw?(alnum|alpha|ascii|blank|cntrl|ctype|digit|
    graph|lower|print|punct|space|upper|xdigit) is(finite|normal|unordered|greater|greaterequal|
    less|lessequal|lessgreater) ll?abs ll?div localeconv localtime longjmp malloc math_errhandling
    mb(len|rlen|rtowc|sinit|srtowcs|stowcs|towc) w?mem(chr|cmp|cpy|move|set) mktime offsetof open
    perror put(c|char|s|wc|wchar) qsort raise rand random read realloc remove rename rewind rindex
    select setbuf setjmp setlocale setvbuf signal signgam srand std(err|in|out) (str|wcs)(n?cat|
    r?chr|n?cmp|coll|n?cpy|c?spn|dup|error|ftime|len|pbrk|rtombs|str|tok|tombs|xfrm|to(d|f|ld|
    u?ll?|[iu]max)) system time tmpfile tmpnam tow?(lower|upper|ascii|ctrans) ungetw?c
    v?(f|s|sn)?w?(printf|scanf) va_(arg|copy|end|start) wc(rtomb|tob|tomb|trans|type) write"""
# Its macros and types, and the names that are kept for the compiler.
C_MACROS = r"""I NAN INFINITY HUGE_VAL[FL]? NULL EOF EDOM ERANGE FILE BUFSIZ CMPLX[FL]? RAND_MAX
    (FP|FE|FLT|DBL|LDBL|M|MATH|U?INT|U?L?LONG|EXIT|SEEK|LC)_[A-Z0-9_]+ _.*
    (size|ptrdiff|wchar|float|double|time|clock|u?int\w*)_t"""
RESERVED_IN_C = f"({C_MATH})(f|l|f32|f64|f128)? {C_KEYWORDS} {C_LIBRARY} {C_MACROS}"


def check_name(name: object, language: str) -> None:
    """Refuse a name that is not one, or with which a program would call another function."""
    if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name)):
        raise InputError(f"name must be an identifier of letters, digits and _, not {name!r}.")
    if language == "numpy" and (keyword.iskeyword(name) or name in ("np", "__debug__")):
        raise InputError(f"name={name!r} is a reserved word in Python. Choose another.")
    if language != "numpy" and re.fullmatch(re.sub(r"\|?\s+", "|", RESERVED_IN_C), name):
        raise InputError(
            f"name={name!r} is reserved in C or its library, and a compiler may put its own in "
            f"its place. Choose another, such as 'fit_{name}'."
        )
