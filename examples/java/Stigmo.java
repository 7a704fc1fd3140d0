import com.sun.jna.Pointer;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;

/** Java classes over a part of the C interface. Copy them, and add what you need from StigmoLibrary. */
final class Stigmo {
  private static final StigmoLibrary C = StigmoLibrary.C;

  /** Kept here, since the garbage collector does not know that the library holds it. */
  private static StigmoLibrary.LogSink logSink;

  private Stigmo() {}

  /** A call that failed, with its stigmo_status. */
  static final class Failure extends RuntimeException {
    private static final long serialVersionUID = 1;
    final int status;

    private Failure(int status) {
      super(C.stigmo_last_error());
      this.status = status;
    }
  }

  static void check(int status) {
    if (status != 0) throw new Failure(status);
  }

  static synchronized void logTo(Consumer<String> log) {
    StigmoLibrary.LogSink sink = (level, message, context) -> log.accept(message);
    check(C.stigmo_set_log_sink(sink, null));
    logSink = sink;
  }

  /** Owns a handle. Once it is closed, the handle is null, and Stigmo refuses it. */
  abstract static class Owner implements AutoCloseable {
    Pointer handle;
    private final ToIntFunction<Pointer> destroy;

    Owner(ToIntFunction<Pointer[]> create, ToIntFunction<Pointer> destroy) {
      Pointer[] made = new Pointer[1];
      check(create.applyAsInt(made));
      this.handle = made[0];
      this.destroy = destroy;
    }

    @Override
    public void close() {
      check(destroy.applyAsInt(handle));
      handle = null;
    }
  }

  static final class Registry extends Owner {
    /** Starts the devices that STIGMO_DEVICES lists, or else every GPU, or else the CPU. */
    Registry() {
      super(made -> C.stigmo_registry_create(null, made), C::stigmo_registry_destroy);
    }
  }

  /** An array of positions holds x and then y for each. */
  static final class Grid extends Owner {
    /** A torus on which each cell has 8 neighbors. */
    Grid(Registry registry, int width, int height, float diffusion, float evaporation) {
      this(made -> C.stigmo_grid_create(registry.handle, width, height, diffusion, evaporation, 0, 8, made));
    }

    private Grid(ToIntFunction<Pointer[]> create) {
      super(create, C::stigmo_grid_destroy);
    }

    void deposit(double[] positions, float[] amounts) {
      if (positions.length != 2L * amounts.length) {
        throw new IllegalArgumentException("each amount needs an x and a y");
      }
      check(C.stigmo_grid_deposit(handle, positions, amounts.length, amounts));
    }

    void step() {
      check(C.stigmo_grid_run(handle, 1));
    }

    float[] uphill(double[] positions) {
      float[] headings = new float[positions.length / 2];
      check(C.stigmo_grid_uphill(handle, positions, headings.length, null, headings));
      return headings;
    }

    double sum() {
      double[] sum = new double[1];
      check(C.stigmo_grid_summary(handle, sum, null, null, null));
      return sum[0];
    }
  }

  static final class Model extends Owner {
    /** Each setting is "KEY=VALUE". */
    Model(String file, String... settings) {
      super(made -> C.stigmo_model_load(file, settings, settings.length, made), C::stigmo_model_destroy);
    }

    long steps() {
      long[] steps = new long[1];
      check(C.stigmo_model_steps(handle, steps));
      return steps[0];
    }
  }

  static final class World extends Owner {
    World(Registry registry, Model model) {
      super(made -> C.stigmo_model_instantiate(model.handle, registry.handle, made), C::stigmo_world_destroy);
    }

    void run(long steps) {
      check(C.stigmo_world_run(handle, steps));
    }

    long digest() {
      long[] digest = new long[1];
      check(C.stigmo_world_summary(handle, null, null, digest));
      return digest[0];
    }

    Grid field(String name) {
      return new Grid(made -> C.stigmo_world_field(handle, name, made));
    }

    /** One member of the state of each living agent, in order of ID. */
    double[] agentState(String population, String member) {
      long[] count = new long[1];
      check(C.stigmo_world_agent_count(handle, population, count));
      double[] values = new double[Math.toIntExact(count[0])];
      check(C.stigmo_world_agent_state(handle, population, member, values.length, values));
      return values;
    }
  }
}
