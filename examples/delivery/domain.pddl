; A courier robot takes parcels to rooms. Someone must be called to receive each one.
(define (domain delivery)
  (:requirements :typing :durative-actions :fluents)
  (:types robot room parcel)
  (:predicates
    (robot_at ?r - robot ?room - room)
    (corridor ?from ?to - room)
    (parcel_at ?p - parcel ?room - room)
    (carrying ?r - robot ?p - parcel)
    (arm_free ?r - robot)
    (attended ?room - room))
  (:functions
    (travel_time ?from ?to - room)
    (free_slots ?r - robot))

  (:durative-action move
    :parameters (?r - robot ?from ?to - room)
    :duration (= ?duration (travel_time ?from ?to))
    :condition (and (at start (robot_at ?r ?from)) (at start (corridor ?from ?to)))
    :effect (and (at start (not (robot_at ?r ?from))) (at end (robot_at ?r ?to))))

  (:durative-action load
    :parameters (?r - robot ?p - parcel ?room - room)
    :duration (= ?duration 2)
    :condition (and
      (at start (parcel_at ?p ?room))
      (at start (arm_free ?r))
      (at start (>= (free_slots ?r) 1))
      (over all (robot_at ?r ?room)))
    :effect (and
      (at start (not (parcel_at ?p ?room)))
      (at start (not (arm_free ?r)))
      (at start (decrease (free_slots ?r) 1))
      (at end (arm_free ?r))
      (at end (carrying ?r ?p))))

  (:durative-action call
    :parameters (?room - room)
    :duration (= ?duration 6)
    :condition (and)
    :effect (at end (attended ?room)))

  (:durative-action hand_over
    :parameters (?r - robot ?p - parcel ?room - room)
    :duration (= ?duration 2)
    :condition (and
      (at start (carrying ?r ?p))
      (at start (arm_free ?r))
      (at start (attended ?room))
      (over all (robot_at ?r ?room)))
    :effect (and
      (at start (not (carrying ?r ?p)))
      (at start (not (arm_free ?r)))
      (at end (arm_free ?r))
      (at end (increase (free_slots ?r) 1))
      (at end (parcel_at ?p ?room)))))
