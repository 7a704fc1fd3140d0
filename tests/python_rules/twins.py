"""The bundled rules, written again in Python. Each must give the digests of its C++ twin."""

import math
from dataclasses import dataclass

import stigmo
from stigmo import fma, wrap_degrees


@stigmo.agent(
    reach=lambda env: max(abs(env.sensor_distance), 1), max_move=1, claims=lambda env: env.exclusive
)
class Physarum:
    heading: float

    class Env:
        trail: stigmo.FieldRef
        sensor_angle: float = 45
        sensor_distance: float = 9
        turn_angle: float = 45
        deposit: float = 5
        exclusive: bool = False

    def start(self, me, env):
        self.heading = me.uniform("heading", 0, 360)

    def step(self, me, env):
        left = me.sense(env.trail, self.heading - env.sensor_angle, env.sensor_distance)
        ahead = me.sense(env.trail, self.heading, env.sensor_distance)
        right = me.sense(env.trail, self.heading + env.sensor_angle, env.sensor_distance)
        turn = (right > ahead) - (left > ahead)
        if min(left, right) > ahead:
            turn = 1 if me.chance("side", 0.5) else -1
        self.heading = wrap_degrees(self.heading + turn * env.turn_angle)
        if env.exclusive:
            me.claim(self.heading, 1)
        else:
            self.advance(me, env, is_free=True)

    def settle(self, me, env):
        self.advance(me, env, me.won_claim())

    def advance(self, me, env, is_free):
        if is_free and me.move(self.heading, 1):
            me.deposit(env.trail, env.deposit)
        else:
            self.heading = me.uniform("heading", 0, 360)


@stigmo.agent(reach=1)
class Ant:
    heading: float
    has_food: bool
    nest_x: float
    nest_y: float

    class Env:
        food: stigmo.StockRef
        trail: stigmo.FieldRef
        deposit: float = 60
        faintest: float = 0.05
        strongest: float = 2
        wiggle: float = 40
        nest_radius: float = 5
        departures: int = 1
        picked_up: stigmo.Counter
        delivered: stigmo.Counter

    def start(self, me, env):
        self.heading = me.uniform("heading", 0, 360)
        self.nest_x, self.nest_y = me.cell().x + 0.5, me.cell().y + 0.5

    def step(self, me, env):
        if not self.has_left_nest(me, env):
            return
        if self.has_food:
            self.head_home(me, env)
        elif me.sense(env.food) >= 1:
            me.take(env.food, 1)
        elif env.faintest <= me.sense(env.trail) < env.strongest:
            self.follow_trail(me, env)

    def settle(self, me, env):
        if not self.has_left_nest(me, env):
            return
        if me.taken(env.food) > 0:
            self.has_food = True
            self.heading += 180
            me.count(env.picked_up)
        right, left = me.uniform("right", 0, env.wiggle), me.uniform("left", 0, env.wiggle)
        self.heading = wrap_degrees(self.heading + right - left)
        if not me.move(self.heading, 1):
            self.heading = wrap_degrees(self.heading + 180)

    @staticmethod
    def has_left_nest(me, env):
        return me.id() < (me.tick() + 1) * env.departures

    def head_home(self, me, env):
        if me.distance_to(self.nest_x, self.nest_y) < env.nest_radius:
            self.has_food = False
            self.heading += 180
            me.count(env.delivered)
        else:
            me.deposit(env.trail, env.deposit)
            self.heading = me.heading_to(self.nest_x, self.nest_y)

    def follow_trail(self, me, env):
        left = me.sense(env.trail, self.heading - 45, 1)
        right = me.sense(env.trail, self.heading + 45, 1)
        if max(left, right) > me.sense(env.trail, self.heading, 1):
            self.heading += 45 if right > left else -45


@stigmo.agent(reach=lambda env: max(env.most_vision, 1))
class Forager:
    wealth: float
    metabolism: int
    vision: int
    age: int

    class Env:
        sugar: stigmo.StockRef
        endowment: float = 20
        birth_wealth: float = 80
        most_metabolism: int = 4
        most_vision: int = 6
        lifespan: int = 100
        born: stigmo.Counter
        starved: stigmo.Counter

    def start(self, me, env):
        self.wealth = env.endowment
        self.metabolism = 1 + me.pick("metabolism", env.most_metabolism)
        self.vision = 1 + me.pick("vision", env.most_vision)
        self.age = me.pick("age", env.lifespan)

    def step(self, me, env):
        first = me.pick("first direction", 4)
        best, best_heading, best_distance = me.sense(env.sugar), 0.0, 0.0
        for distance in range(1, self.vision + 1):
            for turn in range(4):
                heading = 90 * (first + turn)
                sugar = me.sense(env.sugar, heading, distance)
                if sugar > best:
                    best, best_heading, best_distance = sugar, heading, distance
        me.move(best_heading, best_distance)
        me.take(env.sugar, best)

    def settle(self, me, env):
        self.wealth += me.taken(env.sugar) - self.metabolism
        if self.wealth <= 0:
            me.count(env.starved)
            return me.die()
        self.age += 1
        if self.age > env.lifespan:
            me.die()
        elif self.wealth >= env.birth_wealth:
            self.wealth /= 2
            me.give_birth(Forager(wealth=self.wealth, metabolism=self.metabolism, vision=self.vision, age=0))
            me.count(env.born)


@stigmo.cell_rule
class Regrowth:
    class Env:
        stock: stigmo.FieldRef
        capacity: stigmo.ConstFieldRef
        rate: float = 1

    def step(self, here, env):
        here.set(env.stock, min(here.sense(env.stock) + env.rate, here.sense(env.capacity)))


@stigmo.cell_rule
class GrayScott:
    class Env:
        u: stigmo.FieldRef
        v: stigmo.FieldRef
        feed: float = 0.037
        kill: float = 0.06

    def step(self, here, env):
        u, v = here.sense(env.u), here.sense(env.v)
        reacted = u * v * v
        here.set(env.u, u - reacted + env.feed * (1 - u))
        here.set(env.v, v + reacted - (env.feed + env.kill) * v)


@dataclass
class Flock:
    offsets: tuple[float, float] = (0, 0)
    velocities: tuple[float, float] = (0, 0)
    crowding: tuple[float, float] = (0, 0)
    size: int = 0

    def add(self, dx, dy, other, env):
        self.offsets = self.offsets[0] + dx, self.offsets[1] + dy
        self.velocities = self.velocities[0] + other.vx, self.velocities[1] + other.vy
        self.size += 1
        squared = fma(dx, dx, dy * dy)
        if squared < env.personal_space * env.personal_space:
            closeness = env.personal_space - math.sqrt(squared)
            x, y = self.crowding
            self.crowding = fma(closeness * closeness, dx, x), fma(closeness * closeness, dy, y)


@stigmo.agent(reach=lambda env: max(env.sight, env.max_speed * 1.001))
class Bird:
    vx: float
    vy: float

    class Env:
        birds: stigmo.PopulationRef["Bird"]
        sight: float = 5
        cohesion: float = 0.03
        alignment: float = 0.05
        separation: float = 0.015
        personal_space: float = 1
        min_speed: float = 0.5
        max_speed: float = 1

    def start(self, me, env):
        way = stigmo.direction_of(me.uniform("heading", 0, 360))
        self.vx, self.vy = env.max_speed * way.x, env.max_speed * way.y

    def step(self, me, env):
        flock = Flock()
        for other in me.neighbors(env.birds, env.sight):
            flock.add(other.dx(), other.dy(), other.agent, env)
        if flock.size > 0:
            self.steer(flock, env)
        if not me.move_by(self.vx, self.vy):
            self.vx, self.vy = -self.vx, -self.vy

    def steer(self, flock, env):
        x, y = [
            (env.cohesion * offset + env.alignment * velocity) / flock.size - env.separation * crowding
            for offset, velocity, crowding in zip(
                flock.offsets, flock.velocities, flock.crowding, strict=True
            )
        ]
        speed = math.sqrt(x * x + y * y)
        if speed != 0:
            scale = min(max(speed, env.min_speed), env.max_speed) / speed
            self.vx, self.vy = x * scale, y * scale


@stigmo.agent(reach=1)
class Household:
    kind: int
    is_content: bool

    class Env:
        households: stigmo.PopulationRef["Household"]
        kinds: int = 2
        similar_wanted: float = 0.375
        moves: stigmo.Counter

    def start(self, me, env):
        self.kind = me.id() % max(env.kinds, 1)

    def step(self, me, env):
        everyone = similar = 0
        for other in me.agents_around(env.households, 1):
            everyone += 1
            similar += other.kind == self.kind
        self.is_content = similar > env.similar_wanted * everyone
        if not self.is_content:
            me.jump()
            me.count(env.moves)


@stigmo.agent(reach=lambda env: max(env.contact_radius, env.speed))
class Person:
    heading: float
    is_infected: bool
    is_recovered: bool

    class Env:
        people: stigmo.PopulationRef["Person"]
        initial_cases: int = 10
        contact_radius: float = 1
        transmission: float = 0.1
        recovery: float = 0.02
        speed: float = 0.5
        infections: stigmo.Counter
        recoveries: stigmo.Counter

    def start(self, me, env):
        self.heading = me.uniform("heading", 0, 360)
        if me.id() < env.initial_cases:
            self.fall_ill(me, env)

    def step(self, me, env):
        if self.is_infected:
            self.is_recovered = me.chance("recovery", env.recovery)
            self.is_infected = not self.is_recovered
            if self.is_recovered:
                me.count(env.recoveries)
        elif not self.is_recovered:
            contacts = me.neighbors(env.people, env.contact_radius).where(lambda other: other.is_infected)
            if me.chance("infection", 1 - (1 - env.transmission) ** len(contacts)):
                self.fall_ill(me, env)
        self.heading = wrap_degrees(self.heading + me.uniform("turn", -30, 30))
        if not me.move(self.heading, env.speed):
            self.heading += 180

    def fall_ill(self, me, env):
        self.is_infected = True
        me.count(env.infections)


class Animal:
    heading: float
    energy: float

    def start(self, me, env):
        self.heading = me.uniform("heading", 0, 360)
        self.energy = math.floor(me.uniform("energy", 0, 2 * env.gain))

    def step(self, me, env):
        self.heading = wrap_degrees(self.heading + me.uniform("right", 0, 50) - me.uniform("left", 0, 50))
        me.move(self.heading, 1)
        self.energy -= 1

    def starve_or_breed(self, me, env):
        if self.energy < 0:
            me.die()
        elif me.chance("breeding", env.breeding):
            self.energy /= 2
            child = type(self)(me.uniform("child's heading", 0, 360), self.energy)
            if not me.give_birth_at(child, *stigmo.direction_of(child.heading)):
                me.give_birth(child)


@stigmo.agent(reach=2)
class Sheep(Animal):
    class Env:
        grass: stigmo.StockRef
        gain: float = 4
        breeding: float = 0.04
        eaten: stigmo.Counter

    def step(self, me, env):
        super().step(me, env)
        me.take(env.grass, 1)

    def settle(self, me, env):
        if me.was_captured():
            me.count(env.eaten)
            return me.die()
        self.energy += env.gain * me.taken(env.grass)
        self.starve_or_breed(me, env)


@stigmo.agent(reach=2)
class Wolf(Animal):
    class Env:
        sheep: stigmo.PopulationRef[Sheep]
        gain: float = 20
        breeding: float = 0.05
        kills: stigmo.Counter

    def step(self, me, env):
        super().step(me, env)
        me.capture(me.one_of("prey", me.agents_here(env.sheep)))

    def settle(self, me, env):
        if me.won_capture():
            self.energy += env.gain
            me.count(env.kills)
        self.starve_or_breed(me, env)


@stigmo.cell_rule
class Grass:
    class Env:
        grass: stigmo.FieldRef
        growth: stigmo.FieldRef
        regrowth_time: int = 30

    def start(self, here, env):
        is_grown = here.chance("grown", 0.5)
        here.set(env.grass, is_grown)
        here.set(env.growth, 0 if is_grown else 1 + here.pick("growth", env.regrowth_time))

    def step(self, here, env):
        growth = here.sense(env.growth)
        is_grown = here.sense(env.grass) > 0 or growth >= env.regrowth_time
        here.set(env.grass, is_grown)
        here.set(env.growth, 0 if is_grown else growth + 1)


@stigmo.agent(reach=lambda env: env.reach)
class TumorCell:
    is_dead: bool

    class Env:
        cells: stigmo.PopulationRef["TumorCell"]
        oxygen: stigmo.ExchangeRef
        necrosis: stigmo.FieldRef
        diameter: float = 17
        repulsion: float = 10
        uptake: float = 10
        plentiful: float = 10
        scarce: float = 5
        division_rate: float = 0.3
        death_rate: float = 0.2
        max_overlap: float = 1
        reach: int = 1
        divisions: stigmo.Counter
        deaths: stigmo.Counter

    def step(self, me, env):
        diameter = env.diameter / me.cell_size()
        push = [0] * 3
        overlaps = 0
        for other in me.neighbors(env.cells, diameter):
            overlap = 1 - other.distance() / diameter
            force = overlap / other.distance() if other.distance() > 0 else 0
            push[0] -= force * other.dx()
            push[1] -= force * other.dy()
            push[2] -= force * other.dz()
            overlaps += overlap
        if not self.is_dead:
            self.live(me, env, diameter, overlaps)
        strongest = max(abs(push[0]), abs(push[1]), abs(push[2]), 1e-6)
        scale = min(env.repulsion * me.interval() / me.cell_size(), diameter / 2 / strongest)
        me.move_by(scale * push[0], scale * push[1], scale * push[2])

    def live(self, me, env, diameter, overlaps):
        oxygen = me.sense(env.oxygen)
        if oxygen < env.scarce and me.chance("death", env.death_rate * me.interval()):
            self.is_dead = True
            me.count(env.deaths)
            me.deposit(env.necrosis, 1)
            return
        me.take_up(env.oxygen, env.uptake)
        if oxygen < env.plentiful or overlaps > env.max_overlap:
            return
        if me.chance("division", env.division_rate * me.interval()):
            up = me.uniform("latitude", -1, 1)
            x, y = stigmo.direction_of(me.uniform("longitude", 0, 360))
            level = diameter / 2 * math.sqrt(1 - up * up)
            if me.give_birth_at(self, level * x, level * y, diameter / 2 * up):
                me.count(env.divisions)


@stigmo.agent(reach=lambda env: env.reach)
class Moth:
    lost_for: float
    side: float
    has_landed: bool

    class Env:
        odor: stigmo.ConstFieldRef
        tracks: stigmo.FieldRef
        upwind: float = 180
        speed: float = 0.5
        threshold: float = 0.5
        landing: float = 95
        first_cast: float = 0.3
        steer: float = 5
        reach: int = 1
        landings: stigmo.Counter

    def start(self, me, env):
        self.side = 1 if me.chance("side", 0.5) else -1

    def step(self, me, env):
        if self.has_landed:
            return
        odor = me.sense(env.odor)
        self.has_landed = odor >= env.landing
        if self.has_landed:
            return me.count(env.landings)
        self.lost_for = 0 if odor >= env.threshold else self.lost_for + me.interval()
        heading = env.upwind + me.normal("wobble", 0, 20)
        if self.lost_for > 0:
            is_even = int(math.sqrt(self.lost_for / env.first_cast)) % 2 == 0
            heading += 90 * self.side if is_even else -90 * self.side
        else:
            is_left = me.sense(env.odor, env.upwind - 90, 1) > me.sense(env.odor, env.upwind + 90, 1)
            heading += -env.steer if is_left else env.steer
        me.move(heading, env.speed * me.interval() / me.cell_size())
        me.deposit(env.tracks, 1)


OF_MODEL = {
    "ants": {"agents.ants": Ant},
    "epidemic": {"agents.people": Person},
    "flocking": {"agents.birds": Bird},
    "foragers": {"cells.regrowth": Regrowth, "agents.foragers": Forager},
    "gray_scott": {"cells.reaction": GrayScott},
    "physarum": {"agents.mold": Physarum},
    "plume": {"agents.moths": Moth},
    "schelling": {"agents.households": Household},
    "tumor": {"agents.cells": TumorCell},
    "wolf_sheep": {"cells.regrowth": Grass, "agents.sheep": Sheep, "agents.wolves": Wolf},
}


def settings_for(model):
    """The settings that give a bundled model these rules."""
    rules = OF_MODEL[model].items()
    files = {f"{table}.rule": __file__ for table, _ in rules}
    return files | {f"{table}.rule_name": rule.__name__ for table, rule in rules}
