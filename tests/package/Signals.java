/** Stigmo and the JVM both handle SIGFPE and SIGSEGV. Each must still get its own. */
final class Signals {
  private Signals() {}

  private static int lengthOver(int[] array, int divisor) {
    return array.length / divisor;
  }

  /** The model's rule divides by zero. */
  public static void main(String[] arguments) {
    try (Stigmo.Registry registry = new Stigmo.Registry();
        Stigmo.Model model = new Stigmo.Model(arguments[0]);
        Stigmo.World world = new Stigmo.World(registry, model)) {
      world.run(1);
    } catch (Stigmo.Failure failure) {
      System.out.println("status " + failure.status + ": " + failure.getMessage());
    }

    int caught = 0;
    for (int i = 1; i <= 1_000_000; ++i) {
      try {
        lengthOver(i % 200_000 == 0 ? null : new int[1], i % 200_000 == 1 ? 0 : 1);
      } catch (NullPointerException | ArithmeticException expected) {
        ++caught;
      }
    }
    System.out.println("Java caught " + caught);
  }
}
