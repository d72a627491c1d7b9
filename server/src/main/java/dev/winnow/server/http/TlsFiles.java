package dev.winnow.server.http;

import java.nio.file.Path;

/** The PEM files of a certificate chain and its key. They may be one file. */
public record TlsFiles(Path certificate, Path privateKey) {}
