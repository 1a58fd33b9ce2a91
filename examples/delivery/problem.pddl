(define (problem morning_round)
  (:domain delivery)
  (:objects
    courier - robot
    depot lab office - room
    samples letters - parcel)
  (:init
    (robot_at courier depot)
    (arm_free courier)
    (= (free_slots courier) 2)
    (parcel_at samples depot)
    (parcel_at letters depot)
    (corridor depot lab)    (= (travel_time depot lab) 9)
    (corridor lab office)   (= (travel_time lab office) 7)
    (corridor office depot) (= (travel_time office depot) 9))
  (:goal (and
    (parcel_at samples lab)
    (parcel_at letters office)
    (robot_at courier depot))))
