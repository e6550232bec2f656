noinst_LTLIBRARIES += %D%/librewriter.la
%C%_librewriter_la_SOURCES = %D%/c_device.c %D%/c_rewrite.c %D%/c_statement.c %D%/c_tokens.c \
    %D%/c_tokens.h %D%/clauses.c %D%/clauses.h %D%/construct.c %D%/construct.h %D%/directive.c \
    %D%/directive.h %D%/fortran.h %D%/fortran_bounds.c \
    %D%/fortran_include.c %D%/fortran_lines.c %D%/fortran_locks.c \
    %D%/fortran_rewrite.c %D%/fortran_structure.c %D%/locks.c %D%/locks.h %D%/manual.c \
    %D%/manual.h %D%/rewrite.c %D%/rewrite.h %D%/source.c %D%/source.h %D%/writer.c %D%/writer.h

pkginclude_HEADERS += include/instr/pomp.h
