#include <CLI/CLI.hpp>
#include <climits>
#include <csignal>
#include <cstdio>
#include <stigmo/engine/detail/host.hpp>
#include <stigmo/engine/error.hpp>
#include <stigmo/objects/detail/wording.hpp>

#include "commands.hpp"
#include "interrupt.hpp"
#include "job.hpp"

namespace stigmo::command {
namespace {

enum class Output { text, text_or_json };

/// Refuses very long arguments, such as a pasted file, so that no later error message echoes them whole.
std::string check_length(const std::string& text) { return text.size() >= PATH_MAX ? "is too long" : ""; }

std::string check_path(const std::string& text) { return text.empty() ? "is empty" : check_length(text); }

void add_model_options(CLI::App& command, ModelOptions& options) {
  command.add_option("MODEL", options.model, "The model file")->required()->type_name("");
  command.add_option("--set", options.settings, "Override a key, such as fields.trail.diffusion=0.2")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
}

void add_instance_options(CLI::App& command, ModelOptions& options) {
  command.add_flag("--split", options.split, "Split the world over all engines, and under mpirun all ranks");
  command.add_flag("--check", options.check, "Run on the CPU, with rules checked for undefined behavior");
}

void add_serving_options(CLI::App& command, ServingOptions& options) {
  command.add_option("--port", options.port, "Listen on this port, and not on any free one")->type_name("N");
  command.add_option("--address", options.address, "Listen on this IP address, and not only on loopback")
      ->type_name("IP")
      ->check(check_length);
  command.add_flag("--no-open", options.stays_closed, "Only print the URL, and open no browser");
}

void add_output_option(CLI::App& command, ModelOptions& options) {
  command.add_option("--out", options.out, "Write the output into this folder")
      ->type_name("DIR")
      ->check(check_path);
}

void add_checkpoint_options(CLI::App& command, CheckpointOptions& options) {
  CLI::Option* const file =
      command.add_option("--checkpoint", options.file, "Save the state here when the run ends")
          ->type_name("FILE")
          ->check(check_path);
  command.add_option("--checkpoint-every", options.every, "Also save it every N steps")
      ->type_name("N")
      ->check(CLI::Range(int64{1}, INT64_MAX).description(""))
      ->needs(file);
  command.add_option("--resume", options.resume, "Go on from a checkpoint")
      ->type_name("FILE")
      ->check(check_path);
}

void add_ensemble_options(CLI::App& command, EnsembleOptions& options) {
  command.get_option("--out")->required();
  command.add_option("--vary", options.variations, "Try each value of a key; FIRST:LAST:STEP is a range")
      ->type_name("KEY=A,B,C")
      ->allow_extra_args(false);
  command.add_option("--table", options.table, "Try each row of a CSV file whose header has keys")
      ->type_name("FILE")
      ->check(check_path);
  command.add_option("--replicates", options.replicates, "Run each combination with N seeds")->type_name("N");
  command.add_flag("--series", options.series, "Also write each run's statistics over time");
  command.add_flag("--resume", options.resume, "Finish the sweep that is in the output folder");
}

/// CLI11 would only list the words that it does not know.
void refuse_unknown_words(const CLI::App& command) {
  const std::vector<std::string> words = command.remaining();
  if (words.empty()) return;
  const std::string word = words[0].substr(0, words[0].starts_with('-') ? words[0].find('=') : words[0].npos);
  const auto refuse = [&](const std::string& cause) { throw InputError{detail::excerpt(word) + cause}; };
  const bool takes_model = command.get_option_no_throw("--set") != nullptr;
  if (takes_model && (word == "--steps" || word == "--seed"))
    refuse(" is a key of the model; write --set " + word.substr(2) + "=N");
  if (takes_model && (word == "--vary" || word == "--table")) refuse(" belongs to stigmo sweep");

  detail::Names names;
  if (word.starts_with('-')) {
    for (const CLI::Option* option : command.get_options()) {
      if (option->nonpositional()) names.push_back(option->get_name());
    }
    refuse(" is no option of " + command.get_name() + detail::suggest(word, names));
  }
  if (takes_model) refuse(" is one word too many; each --set or --vary takes one KEY=VALUE, without spaces");
  if (command.get_parent() != nullptr) refuse(" is one word too many");
  if (word.ends_with(".toml")) refuse(" is no command; to run that model, write stigmo run before it");
  for (const CLI::App* known : command.get_subcommands({})) names.push_back(known->get_name());
  refuse(" is no command" + detail::suggest(word, names));
}

int dispatch(int argc, char** argv) {
  CLI::App app{"Runs agent-based simulations on GPUs and CPUs, with the same bits on each.", "stigmo"};
  app.set_version_flag("--version", "stigmo " STIGMO_VERSION);
  app.require_subcommand(0, 1)->allow_extras();

  CommonOptions common;
  ModelOptions model;
  int status = exit_success;
  const auto add = [&](const char* name, const char* summary, Output output,
                       const std::function<int()>& action) {
    CLI::App* command = app.add_subcommand(name, summary);
    command->callback([&, command, action] {
      refuse_unknown_words(app);
      refuse_unknown_words(*command);
      if (model.check && common.devices.empty()) common.devices = "cpu";
      status = action();
    });
    command->add_option("--devices", common.devices, "auto, or a comma list of cpu, cuda and cuda:N")
        ->type_name("LIST")
        ->check(check_length);
    if (output == Output::text_or_json) command->add_flag("--json", common.json, "Print one JSON value");
    return command;
  };

  CheckpointOptions checkpoints;
  CLI::App* const run_command =
      add("run", "Run a model", Output::text_or_json, [&] { return run(common, model, checkpoints); });
  add_model_options(*run_command, model);
  add_output_option(*run_command, model);
  add_instance_options(*run_command, model);
  add_checkpoint_options(*run_command, checkpoints);

  EnsembleOptions ensemble;
  CLI::App* const sweep_command = add("sweep", "Run a model with many values and seeds", Output::text,
                                      [&] { return sweep(common, model, ensemble); });
  add_model_options(*sweep_command, model);
  add_output_option(*sweep_command, model);
  add_ensemble_options(*sweep_command, ensemble);

  ServingOptions serving;
  CLI::App* const view_command = add("view", "Watch and steer a model in the browser", Output::text,
                                     [&] { return view(common, model, serving); });
  add_model_options(*view_command, model);
  add_instance_options(*view_command, model);
  add_serving_options(*view_command, serving);

  add("devices", "List the engines and their hardware", Output::text_or_json,
      [&] { return devices(common); });
  add("verify", "Check every engine against the reference", Output::text, [&] { return verify(common); });

  BenchOptions bench;
  CLI::App* const bench_command = add("bench", "Time the engines against baselines", Output::text_or_json,
                                      [&] { return run_benchmarks(common, bench); });
  bench_command->add_option("CASE", bench.cases, "The cases to run; all by default")->check(check_length);
  bench_command->add_flag("--small", bench.is_small, "Shrink the cases, only to check that they work");
  bench_command->add_option("--scale", bench.scale, "Take this many times the cells, agents or vectors")
      ->check(CLI::Range(1, 100));

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help) {
    return app.exit(help);
  } catch (const CLI::ParseError& error) {
    throw InputError{detail::shortened(error.what()) + "; --help lists the options"};
  }
  if (!app.get_subcommands().empty()) return status;
  refuse_unknown_words(app);
  std::fputs(app.help().c_str(), stderr);
  return exit_wrong_input;
}

}  // namespace
}  // namespace stigmo::command

int main(int argc, char** argv) {
  using namespace stigmo::command;
  // A write past the limit on file size then fails like any other, and is reported.
  std::signal(SIGXFSZ, SIG_IGN);
  handle_interrupts();
  try {
    const int status = dispatch(argc, argv);
    if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
      return leave_job("cannot write to stdout", exit_failure);
    return leave_job(nullptr, status);
  } catch (const stigmo::InputError& error) {
    return leave_job(error.what(), exit_wrong_input);
  } catch (const std::bad_alloc&) {
    return leave_job(stigmo::detail::out_of_host_memory().c_str(), exit_failure);
  } catch (const std::exception& error) {
    return leave_job(error.what(), exit_failure);
  }
}
