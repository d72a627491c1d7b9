package dev.winnow.client;

import java.util.Map;

/** What a replace did. It is on disk, and searches see it. */
public record ReplaceResult(long deleted, long upserted, Map<String, Object> fields) {}
