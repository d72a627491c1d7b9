package dev.winnow.loader;

import dev.winnow.client.CollectionInfo;
import dev.winnow.client.CollectionSettings;
import dev.winnow.client.Metric;
import dev.winnow.client.OriginalsType;
import org.jspecify.annotations.Nullable;

/** The settings that a user chose for a collection that may have to be created. Null is none. */
public record NewCollection(
    @Nullable Metric metric,
    @Nullable Integer bits,
    @Nullable String analyzer,
    @Nullable Double recall,
    @Nullable OriginalsType originals) {
  public static final NewCollection DEFAULTS = new NewCollection(null, null, null, null, null);

  /** Returns {@code base}, overridden by these. */
  public CollectionSettings applyTo(CollectionSettings base) {
    CollectionSettings settings = metric == null ? base : base.metric(metric);
    settings = bits == null ? settings : settings.bits(bits);
    settings = analyzer == null ? settings : settings.analyzer(analyzer);
    settings = recall == null ? settings : settings.recall(recall);
    return originals == null ? settings : settings.originals(originals);
  }

  /** Whether a collection differs from these in a setting that cannot change. Recall can. */
  public boolean conflictsWith(CollectionInfo existing) {
    return (metric != null && metric != existing.metric())
        || (bits != null && bits != existing.bits())
        || (analyzer != null && !analyzer.equalsIgnoreCase(existing.analyzer()))
        || (originals != null && originals != existing.originals());
  }
}
