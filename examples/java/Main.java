// javac -cp /usr/share/java/jna.jar -d classes *.java
// java -cp /usr/share/java/jna.jar:classes -Djna.library.path=PREFIX/lib Main [ants.toml]
import java.util.Arrays;
import java.util.Random;

/** Uses Stigmo from Java in both ways: for the scent of Java's own turtles, and for a whole model. */
final class Main {
  private Main() {}

  public static void main(String[] arguments) {
    Stigmo.logTo(line -> System.out.println("log: " + line));
    try (Stigmo.Registry registry = new Stigmo.Registry()) {
      gatherTurtles(registry);
      if (arguments.length > 0) runAnts(registry, arguments[0]);
    }
  }

  /** The turtles live in Java, as they do in TurtleKit, NetLogo, Repast or MASON. They climb their scent. */
  private static void gatherTurtles(Stigmo.Registry registry) {
    final int turtles = 500;
    final int side = 128;
    Random random = new Random(1);
    double[] positions = random.doubles(2 * turtles, 0, side).toArray();
    float[] amounts = new float[turtles];
    Arrays.fill(amounts, 1);

    try (Stigmo.Grid scent = new Stigmo.Grid(registry, side, side, 0.8f, 0.05f)) {
      for (int tick = 0; tick < 100; ++tick) {
        scent.deposit(positions, amounts); // queued
        scent.step(); // queued
        float[] headings = scent.uphill(positions); // waits
        for (int i = 0; i < turtles; ++i) {
          double radians = Math.toRadians(headings[i] + random.nextInt(181) - 90);
          positions[2 * i] += Math.cos(radians);
          positions[2 * i + 1] += Math.sin(radians);
        }
      }
      System.out.println("total " + Math.round(scent.sum()));
    }
  }

  /** The ants live on the engine, and Java reads the results. */
  private static void runAnts(Stigmo.Registry registry, String file) {
    try (Stigmo.Model model = new Stigmo.Model(file, "steps=200");
        Stigmo.World world = new Stigmo.World(registry, model); Stigmo.Grid food = world.field("food")) {
      world.run(model.steps());
      long carrying = Math.round(Arrays.stream(world.agentState("ants", "has_food")).sum());
      System.out.println(carrying + " ants carry food, and " + Math.round(food.sum()) + " is left");
      System.out.printf("digest %016x%n", world.digest());
    }
  }
}
