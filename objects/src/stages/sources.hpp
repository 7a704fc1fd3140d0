#pragma once

#include <stigmo/kernels/detail/stages/world_kernels.hpp>

#include "resident/description.hpp"
#include "step/fused_work.hpp"

namespace stigmo::detail {

/// Applies all of a field's sources.
class FeedSources final : public Stage, public BlockForm, public TileForm {
 public:
  explicit FeedSources(std::size_t field) : field_{field} {
    reads(arrays::sources(field));
    reads(arrays::source_tiles(field));
    reads(arrays::values(field));
    writes(arrays::values(field));
  }

  void launch(const Step& step) const override {
    const SourceTable table = source_table(step.plan, field_);
    const Field& field = step.field(field_);
    step.device.launch(feed_sources_kernel, {table.count}, step.tick(), table, step.count,
                       field.view().lattice, field.values());
  }

  void describe(Descriptions& block) const override {
    block.add(
        {BlockStage::add_sources, block.field(field_), block.append(source_table(block.plan(), field_))});
  }

  void join(FusedWork& work) const override { work.fields[field_].has_sources = true; }

 private:
  std::size_t field_;
};

}  // namespace stigmo::detail
