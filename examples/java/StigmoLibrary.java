import com.sun.jna.Callback;
import com.sun.jna.Library;
import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.util.Collections;

/** The functions of stigmo.h, as JNA calls them. An array of one element stands for a pointer to a result. */
interface StigmoLibrary extends Library {
  StigmoLibrary C =
      Native.load("stigmo", StigmoLibrary.class, Collections.singletonMap(OPTION_STRING_ENCODING, "UTF-8"));

  interface LogSink extends Callback {
    void invoke(int level, String message, Pointer context);
  }

  String stigmo_version();
  String stigmo_last_error();
  int stigmo_set_log_sink(LogSink sink, Pointer context);

  int stigmo_registry_create(String devices, Pointer[] registry);
  int stigmo_registry_destroy(Pointer registry);
  int stigmo_registry_engine_count(Pointer registry, int[] count);
  int stigmo_registry_synchronize(Pointer registry);

  int stigmo_grid_create(Pointer registry, int width, int height, float diffusion, float evaporation,
      int edges, int neighbors, Pointer[] grid);
  int stigmo_grid_destroy(Pointer grid);
  int stigmo_grid_size(Pointer grid, int[] width, int[] height);
  int stigmo_grid_run(Pointer grid, long steps);
  int stigmo_grid_set_rates(Pointer grid, float diffusion, float evaporation);
  int stigmo_grid_set_walls(Pointer grid, byte[] walls, long cellCount);
  int stigmo_grid_upload(Pointer grid, float[] cells, long cellCount);
  int stigmo_grid_download(Pointer grid, float[] cells, long cellCount);
  int stigmo_grid_summary(Pointer grid, double[] sum, float[] min, float[] max, long[] digest);
  int stigmo_grid_deposit(Pointer grid, double[] positions, long count, float[] amounts);
  int stigmo_grid_set(Pointer grid, double[] positions, long count, float[] values);
  int stigmo_grid_get(Pointer grid, double[] positions, long count, float[] values);
  int stigmo_grid_uphill(Pointer grid, double[] positions, long count, long[] tieSeed, float[] headings);
  int stigmo_grid_downhill(Pointer grid, double[] positions, long count, long[] tieSeed, float[] headings);
  int stigmo_grid_gradient(Pointer grid, double[] positions, long count, float[] gradients);
  int stigmo_grid_window_mean(Pointer grid, double[] positions, long count, int radius, float[] means);

  int stigmo_model_load(String file, String[] settings, long settingCount, Pointer[] model);
  int stigmo_model_destroy(Pointer model);
  int stigmo_model_steps(Pointer model, long[] steps);
  int stigmo_model_instantiate(Pointer model, Pointer registry, Pointer[] world);

  int stigmo_world_destroy(Pointer world);
  int stigmo_world_run(Pointer world, long steps);
  int stigmo_world_summary(Pointer world, long[] steps, int[] stopped, long[] digest);
  int stigmo_world_field(Pointer world, String name, Pointer[] field);
  int stigmo_world_agent_count(Pointer world, String population, long[] count);
  int stigmo_world_agents(Pointer world, String population, long count, long[] ids, float[] x, float[] y);
  int stigmo_world_agent_state(Pointer world, String population, String member, long count, double[] values);
}
